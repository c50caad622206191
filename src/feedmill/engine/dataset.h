#pragma once

#include <functional>
#include <iterator>
#include <memory>
#include <optional>

#include "feedmill/engine/count.h"
#include "feedmill/engine/iterator.h"
#include "feedmill/tensor/element.h"

namespace feedmill {

class Cursor;
struct Node;
struct Operator;
struct Pass;

/// A recipe for a sequence of elements. A cheap handle that is safe from many threads.
class Dataset {
 public:
  static constexpr int kMaxDepth = 1000;
  static constexpr int64_t kMaxOperators = 100'000;

  /// Infers the spec, and throws on any mistake that can be known now.
  explicit Dataset(Operator op);

  /// Where only the data can tell, as after a callable without a signature, this computes the first
  /// element.
  ElementSpec element_spec() const;
  /// The spec as far as it can be told without running anything.
  std::optional<ElementSpec> known_spec() const;
  /// The first dataset in the pipeline whose spec is not known; its first element decides it.
  Dataset undecided_part() const;
  /// The number of elements, kInfiniteCardinality or kUnknownCardinality.
  int64_t cardinality() const { return count().find_out(/*is_strict=*/true); }
  /// Whether any element can be read without those before it. Like `cardinality`, this builds the
  /// offset index of files that have none yet.
  bool is_indexable() const { return may_be_indexable() && count().find_out() >= 0; }

  /// Without options, starts this dataset's next epoch.
  Iterator iterator(const IteratorOptions& options = {}) const { return {*this, options}; }
  /// The first element of the next epoch, if there is one. Starts no epoch and changes no store.
  std::optional<Element> peek() const;

  /// How it will run: the operators of each task, and the work that is left out.
  std::string explain() const;

  ElementIterator begin() const { return ElementIterator(iterator()); }
  static std::default_sentinel_t end() { return {}; }

  // For operators.
  const Node& node() const { return *node_; }
  const Count& count() const;
  /// Whether it is indexable if its count can be found out.
  bool may_be_indexable() const;
  std::unique_ptr<Cursor> open(Pass pass) const;

 private:
  std::shared_ptr<const Node> node_;
};

using DatasetFunction = std::function<Dataset(const Element&)>;

/// What `|` applies to a dataset.
using Transform = std::function<Dataset(const Dataset& input)>;

inline Dataset operator|(const Dataset& input, const Transform& transform) {
  return transform(input);
}

}  // namespace feedmill
