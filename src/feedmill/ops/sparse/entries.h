#pragma once

#include <compare>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/column.h"

// Sorting, matching and picking the entries of sparse tensors, for the kernels of sparse ops.

namespace feedmill {

/// The indices of one sparse tensor.
struct Entries {
  const int64_t* indices;
  int64_t count;
  int64_t rank;

  Dims index(int64_t entry) const { return {indices + entry * rank, static_cast<size_t>(rank)}; }
};

inline Entries entries_of(const Column& sparse, int64_t row) {
  return {sparse.indices().row_data<int64_t>(row), sparse.stored().layout.count(row),
          sparse.rank()};
}

/// Requires an int64 matrix.
inline Entries entries_of(const Tensor& indices) {
  return {indices.values().data<int64_t>(), indices.shape()[0], indices.shape()[1]};
}

/// Row-major order of two indices of one rank.
inline std::strong_ordering compare(Dims a, Dims b) {
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] != b[axis]) return a[axis] <=> b[axis];
  }
  return std::strong_ordering::equal;
}

/// Whether the indices rise in row-major order, with none repeated.
bool is_canonical(const Entries& entries);

/// The entry numbers, as int64, in row-major order of their indices. Equal ones keep their order.
Array row_major_order(const Entries& entries);

Error repeated_index(const Shape& index);

/// Throws, naming the index with `prefix` in front, if one is repeated.
void check_no_repeats(const Entries& entries, const Shape& prefix = {});

/// For each entry, the number of the one in `among` that has its index, or kNowhere.
Array match_entries(const Entries& entries, const Entries& among);

/// The sparse tensor of flat indices and values that are known to be valid.
SparseTensor sparse_of(Array indices, Array values, Shape dense_shape);

/// The given entries, in the given order.
SparseTensor take_entries(const SparseTensor& tensor, Dims entries);

/// The entries in row-major order, with no copy if they are so. Throws on a repeated index.
SparseTensor canonical(const SparseTensor& tensor);

/// Where an index lies in row-major memory with these strides.
inline int64_t offset_of(Dims index, Dims strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// `offset_of` for each entry, as int64.
Array offsets_of(const Entries& entries, Dims strides);

/// The strides of row-major memory, with 0 where a dimension is 1, so that it broadcasts.
Shape strides_of(const Shape& shape);

}  // namespace feedmill
