#include "feedmill/ops/sparse/entries.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Writes each node's place in its parent, `stride` apart, and replaces the node by that parent.
void climb(const Axis& axis, std::span<int64_t> nodes, int64_t* out, int64_t stride) {
  int64_t parent = axis.parent_of(nodes[0]);
  int64_t first = axis.begin(parent);
  int64_t end = axis.begin(parent + 1);
  for (int64_t& node : nodes) {
    while (node >= end) {
      parent = axis.is_uniform() ? axis.parent_of(node) : parent + 1;
      first = axis.begin(parent);
      end = axis.begin(parent + 1);
    }
    *out = std::exchange(node, parent) - first;
    out += stride;
  }
}

/// Writes 0, 1 and so on for each parent's children, eight at a time and so past its end.
void count_in_each(const Axis& given, int64_t* out) {
  const Array splits = given.splits();
  for (const int64_t *split = splits.data<int64_t>(), *last = split + given.parents();
       split != last; ++split) {
    const int64_t count = split[1] - split[0];
    int64_t* const own = out + split[0];
    int64_t done = 0;
    do {
      for (int64_t i = 0; i < 8; ++i) own[done + i] = done + i;
    } while ((done += 8) < count);
  }
}

}  // namespace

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

Array indices_of_leaves(const Frame& frame, const Array* leaves) {
  const int64_t count = leaves != nullptr ? leaves->size() : frame.leaves();
  const int64_t rank = frame.rank();
  Array indices = Array::allocate(DType::int64, checked_multiply(count, rank));
  if (rank == 1 && leaves == nullptr && count < kGrain)
    return count_in_each(frame.axes[0], indices.mutable_data<int64_t>()), indices;
  parallel_for(count, [&](int64_t begin, int64_t end) {
    std::array<int64_t, 512> memory;
    for (; begin < end; begin += std::ssize(memory)) {
      const auto nodes = std::span(memory).first(std::min(std::ssize(memory), end - begin));
      for (int64_t i = 0; i < std::ssize(nodes); ++i)
        nodes[i] = leaves != nullptr ? integers_of(*leaves)[begin + i] : begin + i;
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        climb(frame.axes[axis], nodes, indices.mutable_data<int64_t>() + begin * rank + axis, rank);
      }
    }
  });
  return indices;
}

}  // namespace feedmill
