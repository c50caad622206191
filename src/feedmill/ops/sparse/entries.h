#pragma once

#include <compare>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/column.h"

// Reading and picking the entries of sparse tensors, for the kernels of sparse ops.
namespace feedmill {

/// The indices of one sparse tensor.
struct Entries {
  const int64_t* indices;
  int64_t count;
  int64_t rank;

  Dims index(int64_t entry) const { return {indices + entry * rank, static_cast<size_t>(rank)}; }
  Entries slice(int64_t begin, int64_t end) const {
    return {indices + begin * rank, end - begin, rank};
  }
};

inline Entries entries_of(const Column& sparse, int64_t row) {
  return {sparse.indices().row_data<int64_t>(row), sparse.stored().layout.count(row),
          sparse.rank()};
}

/// Requires an int64 matrix.
inline Entries entries_of(const Tensor& indices) {
  return {indices.values().data<int64_t>(), indices.shape()[0], indices.shape()[1]};
}

/// Row-major order of two indices, by the axes that `a` has.
inline std::strong_ordering compare(Dims a, Dims b) {
  for (size_t axis = 0; axis < a.size(); ++axis) {
    if (a[axis] != b[axis]) return a[axis] <=> b[axis];
  }
  return std::strong_ordering::equal;
}

/// Among ordered entries, the first from `low` on that does not come before `index`, which
/// may leave out the last axes.
inline int64_t first_not_before(const Entries& entries, int64_t low, Dims index) {
  for (int64_t high = entries.count; low < high;) {
    const int64_t middle = (low + high) / 2;
    compare(index, entries.index(middle)) > 0 ? low = middle + 1 : high = middle;
  }
  return low;
}

/// Calls `body(rank)`, with the rank of a matrix as a constant, so that loops over axes unroll.
template <class Body>
decltype(auto) with_constant_rank(int64_t rank, const Body& body) {
  return rank == 2 ? body(std::integral_constant<int64_t, 2>()) : body(rank);
}

/// The sparse tensor of flat indices and values that are known to be valid.
SparseTensor sparse_of(Array indices, Array values, Shape dense_shape);

/// The given entries, in the given order.
SparseTensor take_entries(const SparseTensor& tensor, Dims entries);
/// The same, with `shift` added to each index, in a tensor of that shape.
SparseTensor take_entries(const SparseTensor& tensor, Dims entries, Dims shift, Shape shape);

/// A tensor, and what is added to each index that is taken from it.
struct ShiftedTensor {
  SparseTensor tensor;
  Shape shift;
};

/// The ranges of the sources' entries, end to end, in a tensor of that shape.
SparseTensor join_entries(std::span<const ShiftedTensor> sources, std::span<const Range> ranges,
                          Shape shape);

/// Where an index lies in row-major memory with these strides.
inline int64_t offset_of(Dims index, Dims strides) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < index.size(); ++axis) offset += index[axis] * strides[axis];
  return offset;
}

/// The indices, each plus `shift`. Throws if one overflows.
Array shifted_indices(const Entries& entries, Dims shift);

/// The strides of row-major memory, with 0 where a dimension is 1, so that it broadcasts.
Shape strides_of(const Shape& shape);

}  // namespace feedmill
