#pragma once

#include <optional>

#include "feedmill/tensor/tensor.h"

// A partition cuts one dimension of a ragged value into rows. It is an int64 tensor: a vector of
// row splits or, if the rows have one length by construction, an empty one of shape
// [rows, length, 0]. Such a uniform dimension has a size, and broadcasts as a dense one does.

namespace feedmill {

Tensor uniform_partition(int64_t rows, int64_t length);

constexpr bool is_uniform_partition(int64_t partition_rank) { return partition_rank == 3; }

inline int64_t row_count(const Tensor& partition) {
  return partition.shape()[0] - (is_uniform_partition(partition.rank()) ? 0 : 1);
}

/// kUnknown for row splits.
inline int64_t uniform_length(const Tensor& partition) {
  return is_uniform_partition(partition.rank()) ? partition.shape()[1] : kUnknown;
}

Tensor row_splits_of(const Tensor& partition);

/// The same rows as row splits if `length` is kUnknown, and else as a uniform partition. Gives
/// nothing if a row has another length.
std::optional<Tensor> with_uniform_length(const Tensor& partition, int64_t length);

/// Throws unless the splits start at 0, never decrease, and end at `values`.
void check_row_splits(Dims splits, int64_t values, std::string_view name);

/// Writes the running sums of the lengths, from 0. Throws if one is negative.
void write_row_splits(Dims row_lengths, int64_t* out);

}  // namespace feedmill
