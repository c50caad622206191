#pragma once

#include <vector>

#include "feedmill/tensor/sparse_tensor.h"
#include "feedmill/tensor/tensor.h"

namespace feedmill {

/// Dense values whose first dimension is cut into rows, once for each ragged dimension.
class RaggedTensor {
 public:
  /// The splits are int64 vectors, outermost first. Each starts at 0, never decreases, and ends at
  /// the number of rows that the next level has; throws otherwise.
  RaggedTensor(Tensor flat_values, std::vector<Tensor> nested_row_splits);
  RaggedTensor(Unchecked /*tag*/, Tensor flat_values, std::vector<Tensor> nested_row_splits)
      : flat_values_(std::move(flat_values)), nested_row_splits_(std::move(nested_row_splits)) {}

  static RaggedTensor from_row_splits(Tensor values, Tensor row_splits);
  static RaggedTensor from_row_splits(const RaggedTensor& values, Tensor row_splits);
  static RaggedTensor from_row_lengths(Tensor values, const Tensor& row_lengths);

  const Tensor& flat_values() const { return flat_values_; }
  const std::vector<Tensor>& nested_row_splits() const { return nested_row_splits_; }
  const Tensor& row_splits() const { return nested_row_splits_.front(); }
  DType dtype() const { return flat_values_.dtype(); }
  int64_t ragged_rank() const { return std::ssize(nested_row_splits_); }
  int64_t nrows() const { return row_splits().size() - 1; }

 private:
  Tensor flat_values_;
  std::vector<Tensor> nested_row_splits_;
};

/// The running sums of an int64 vector of lengths, from 0. Throws if one is negative.
Tensor splits_from_lengths(const Tensor& row_lengths);

}  // namespace feedmill
