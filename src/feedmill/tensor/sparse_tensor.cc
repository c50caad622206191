#include "feedmill/tensor/sparse_tensor.h"

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

bool are_inside(const int64_t* indices, int64_t count, Dims shape) {
  // An index is inside if neither it nor its distance to the last place has the sign bit set.
  uint64_t signs = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto last = static_cast<uint64_t>(shape[axis] - 1);
    for (int64_t entry = 0; entry < count; ++entry) {
      const auto index = static_cast<uint64_t>(indices[entry * shape.size() + axis]);
      signs |= index | (last - index);
    }
  }
  return static_cast<int64_t>(signs) >= 0;
}

}  // namespace

SparseTensor::SparseTensor(Tensor indices, Tensor values, Shape dense_shape)
    : SparseTensor(Unchecked{}, std::move(indices), std::move(values), std::move(dense_shape)) {
  if (indices_.dtype() != DType::int64) {
    throw type_error("indices must be int64, not {}", name_of(indices_.dtype()));
  }
  check_sparse_shapes(indices_.shape(), values_.shape(), rank());
  // Someone else's memory could change after the check.
  if (indices_.values().items().is_borrowed())
    indices_ = {indices_.values().copy(), indices_.shape()};
  check_sparse_indices(indices_.values().data<int64_t>(), entry_count(), dense_shape_);
}

void check_sparse_shapes(Dims indices, Dims values, int64_t rank) {
  check_limit(Limit::max_rank, rank, "the rank");
  if (indices.size() != 2) {
    throw data_error("indices must be a matrix, but has shape {}", to_string(indices));
  }
  if (values.size() != 1) {
    throw data_error("values must be a vector, but has shape {}", to_string(values));
  }
  if (indices[0] != values[0]) {
    throw data_error("there are {} indices but {} values", indices[0], values[0]);
  }
  if (indices[1] != rank) {
    throw data_error("indices has {} columns, but dense_shape has rank {}", indices[1], rank);
  }
}

void check_sparse_indices(const int64_t* indices, int64_t count, Dims dense_shape) {
  const size_t rank = dense_shape.size();
  for (const int64_t size : dense_shape) {
    if (size < 0)
      throw data_error("dense_shape {} has a negative dimension", to_string(dense_shape));
  }
  std::atomic<bool> all_inside = true;
  parallel_for(count, [&](int64_t begin, int64_t end) {
    constexpr int64_t kEntriesInCache = 1024;
    for (; begin < end; begin += kEntriesInCache) {
      if (!are_inside(indices + begin * rank, std::min(kEntriesInCache, end - begin), dense_shape))
        all_inside = false;
    }
  });
  if (all_inside) return;
  for (size_t i = 0;; ++i) {
    if (indices[i] < 0 || indices[i] >= dense_shape[i % rank]) {
      throw data_error("indices[{}] = {} is out of range for dense_shape {}", i / rank,
                       to_string(Dims(indices + i / rank * rank, rank)), to_string(dense_shape));
    }
  }
}

}  // namespace feedmill
