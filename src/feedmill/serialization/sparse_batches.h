#pragma once

#include "feedmill/ops/op.h"

// What serialized sparse tensors and store handles have in common: each stands for a sparse tensor,
// a minibatch is taken apart into them, and any shape of them is stacked back into one.

namespace feedmill {

/// One row for each slice of each row of `minibatches`, and which slices are whose.
struct Slices {
  Column rows;
  Layout groups;
};
Slices slices_of(const Column& minibatches);

/// Collects rows of columns that have one dtype and rank, and that outlive it.
class RowCollector {
 public:
  void add(const Column& column, int64_t row);
  /// Requires at least one row. Copies nothing if the rows stand together in one column.
  Column finish() const;

 private:
  std::vector<const Column*> sources_;
  std::vector<Range> ranges_;
};

/// The result's spec for items of the shape `leading`, given the op's attributes "dtype" and
/// "rank". None if the dtype is absent.
ElementSpec stacked_items_spec(const Op& op, const Shape& leading);

/// Throws unless an item has the dtype and rank that the op's attributes, or else the first item,
/// call for.
class ItemCheck {
 public:
  ItemCheck(const Op& op, int64_t leading_rank);

  void operator()(DType dtype, int64_t rank);
  /// A column without rows, for when there are no items.
  Column no_items() const;

 private:
  std::optional<DType> dtype_;
  std::optional<int64_t> rank_;
};

}  // namespace feedmill
