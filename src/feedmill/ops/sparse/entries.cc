#include "feedmill/ops/sparse/entries.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"

namespace feedmill {

SparseTensor sparse_of(Array indices, Array values, Shape dense_shape) {
  const int64_t count = values.size();
  Tensor matrix(std::move(indices), {count, dense_shape.rank()});
  return {Unchecked{}, std::move(matrix), {std::move(values), {count}}, std::move(dense_shape)};
}

SparseTensor take_entries(const SparseTensor& tensor, Dims entries) {
  return sparse_of(take(tensor.indices().values(), entries, tensor.rank()),
                   take(tensor.values().values(), entries), tensor.dense_shape());
}

void write_offsets(const Entries& entries, Dims strides, int64_t base, int64_t* out) {
  parallel_for(entries.count, [=](int64_t begin, int64_t end) {
    with_constant_rank(entries.rank, [=](auto rank) {
      for (int64_t entry = begin; entry < end; ++entry)
        out[entry] = base + offset_of(Dims(entries.indices + entry * rank, rank), strides);
    });
  });
}

Array shifted_indices(const Entries& entries, Dims shift) {
  Array shifted = Array::allocate(DType::int64, entries.count * entries.rank);
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    with_constant_rank(entries.rank, [=, out = shifted.mutable_data<int64_t>()](auto rank) {
      for (int64_t i = begin * rank; i < end * rank; i += rank) {
        for (int64_t axis = 0; axis < rank; ++axis)
          out[i + axis] = checked_add(entries.indices[i + axis], shift[axis]);
      }
    });
  });
  return shifted;
}

Shape strides_of(const Shape& shape) {
  element_count(shape);
  Shape strides = shape;
  for (int64_t axis = shape.rank() - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  }
  return strides;
}

Shape broadcast_side(const Shape& sparse, const Shape& dense) {
  bool fits = dense.rank() <= sparse.rank();
  Shape shape = Shape::filled(fits ? sparse.rank() - dense.rank() : 0, 1) + dense;
  for (int64_t axis = 0; fits && axis < shape.rank(); ++axis) {
    fits = shape[axis] == 1 || are_compatible({shape[axis]}, {sparse[axis]});
  }
  if (!fits) {
    throw argument_error("the dense shape {} does not broadcast to the sparse one, {}",
                         describe(dense), describe(sparse));
  }
  return shape;
}

Array places_in(const Layout& dense, const Column& sparse) {
  const Layout& stored = sparse.stored().layout;
  ArrayBuilder places(DType::int64, stored.is_repeated() ? 0 : stored.value_count());
  for (int64_t row = 0; row < sparse.rows(); ++row) {
    const Shape side = broadcast_side(Shape(sparse.dense_shape().integers(row)), dense.shape(row));
    write_offsets(entries_of(sparse, row), strides_of(side), dense.begin(row),
                  places.extend<int64_t>(stored.count(row)));
  }
  return places.finish();
}

}  // namespace feedmill
