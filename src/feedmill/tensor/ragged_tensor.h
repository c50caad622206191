#pragma once

#include <vector>

#include "feedmill/tensor/partition.h"
#include "feedmill/tensor/sparse_tensor.h"

namespace feedmill {

/// Dense values whose first dimension is cut into rows, once for each ragged dimension.
class RaggedTensor {
 public:
  /// The partitions come outermost first. Row splits start at 0, never decrease, and end at the
  /// number of rows that the next level has; throws otherwise.
  RaggedTensor(Tensor flat_values, std::vector<Tensor> partitions);
  RaggedTensor(Unchecked /*tag*/, Tensor flat_values, std::vector<Tensor> partitions)
      : flat_values_(std::move(flat_values)), partitions_(std::move(partitions)) {}

  // `feedmill::ragged` has these and the other constructors as ops.
  static RaggedTensor from_row_splits(Tensor values, Tensor row_splits);
  static RaggedTensor from_row_splits(const RaggedTensor& values, Tensor row_splits);
  static RaggedTensor from_row_lengths(Tensor values, const Tensor& row_lengths);

  const Tensor& flat_values() const { return flat_values_; }
  const std::vector<Tensor>& partitions() const { return partitions_; }
  /// Those of ragged dimension `level`, counted from the outside.
  Tensor row_splits(int64_t level = 0) const { return row_splits_of(partitions_.at(level)); }
  DType dtype() const { return flat_values_.dtype(); }
  int64_t ragged_rank() const { return std::ssize(partitions_); }
  int64_t nrows() const { return row_count(partitions_[0]); }

 private:
  Tensor flat_values_;
  std::vector<Tensor> partitions_;
};

}  // namespace feedmill
