#pragma once

#include <atomic>
#include <mutex>

#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// The spec of results that cannot be inferred. What the user has not declared of their structure,
/// kinds, dtypes and ranks, the first result fixes. Safe from many threads.
class Signature {
 public:
  explicit Signature(std::optional<ElementSpec> declared = {});

  const std::optional<ElementSpec>& declared() const { return declared_; }
  bool is_fixed() const { return is_fixed_.load(std::memory_order_acquire); }
  /// Requires `is_fixed()`.
  const ElementSpec& fixed() const { return fixed_; }

  /// Lets a result fix the signature, unless an earlier one has. Call these in element order.
  void observe(const ElementSpec& result);
  /// One that does not fit what was declared fixes nothing.
  void observe(Element result);

  /// Throws unless the columns have the fixed spec.
  void check(const Columns& columns) const;

  /// Converts a result to what is fixed, or else declared, or throws. Plain numbers take the
  /// signature's dtype, and so do all numbers if it was declared.
  void conform(Element& element) const;

 private:
  const std::optional<ElementSpec> declared_;
  ForkSafeMutex mutex_;
  std::atomic<bool> is_fixed_ = false;
  ElementSpec fixed_;
};

/// Whether each component's rank is known.
bool has_known_ranks(const ElementSpec& spec);
inline bool has_known_ranks(const std::optional<ElementSpec>& spec) {
  return spec && has_known_ranks(*spec);
}

/// The most exact spec that both satisfy. Throws if they differ in more than their sizes.
ElementSpec covering_spec(const ElementSpec& a, const ElementSpec& b);

/// The columns in the very form of `spec`, so that they can be joined with others. Throws if they
/// do not fit it.
Columns conformed(const Columns& columns, const ElementSpec& spec);

class Dataset;
struct Node;

/// For an operator with a signature: its spec, which these columns fix if nothing has.
const ElementSpec& spec_for(const Node& node, const Columns& columns);
bool is_spec_fixed(const Node& node);

/// A spec with known ranks for a dataset that has given these columns, the same for all its blocks.
ElementSpec settled_spec(const Dataset& dataset, const Columns& columns);

}  // namespace feedmill
