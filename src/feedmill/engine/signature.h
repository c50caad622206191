#pragma once

#include <atomic>
#include <mutex>

#include "feedmill/engine/pass.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// What user code gave for one element.
struct Outcome {
  Element element = {};
  std::exception_ptr error = {};
};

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
  void observe(std::span<const Outcome> outcomes);

  /// Throws unless the columns have the fixed spec.
  void check(const Columns& columns) const;

  /// Makes a block of observed outcomes, of which the first is at `position` of the pass. One that
  /// does not fit the signature fails. Plain numbers take the signature's dtype, and so do all
  /// numbers if it was declared. `origins` may be null.
  Block pack(std::span<Outcome> outcomes, const Pass& pass, int64_t position,
             const Origin* origins) const;

 private:
  void conform(Element& element, const ElementSpec& spec) const;

  const std::optional<ElementSpec> declared_;
  std::mutex mutex_;
  std::atomic<bool> is_fixed_ = false;
  ElementSpec fixed_;
};

/// Whether each component's rank is known.
bool has_known_ranks(const ElementSpec& spec);

}  // namespace feedmill
