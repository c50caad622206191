#include "feedmill/ops/sparse/entries.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Returns the end of what it wrote.
template <class Rank>
int64_t* write_shifted(const int64_t* __restrict index, const int64_t* __restrict shift, Rank rank,
                       int64_t* __restrict out) {
  for (int64_t axis = 0; axis < rank; ++axis) out[axis] = index[axis] + shift[axis];
  return out + rank;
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

SparseTensor take_entries(const SparseTensor& tensor, Dims entries, Dims shift, Shape shape) {
  Array indices = Array::allocate(DType::int64, std::ssize(entries) * tensor.rank());
  parallel_for(std::ssize(entries), indices.size(), [&](int64_t begin, int64_t end) {
    with_constant_rank(tensor.rank(), [&](auto rank) {
      const int64_t* const in = tensor.index(0).data();
      int64_t* out = indices.mutable_data<int64_t>() + begin * rank;
      for (const int64_t entry : entries.subspan(begin, end - begin))
        out = write_shifted(in + entry * rank, shift.data(), rank, out);
    });
  });
  return sparse_of(std::move(indices), take(tensor.values().values(), entries), std::move(shape));
}

SparseTensor join_entries(std::span<const ShiftedTensor> sources, std::span<const Range> ranges,
                          Shape shape) {
  const Axis shares = Axis::ragged(std::ssize(ranges), [&](int64_t i) { return ranges[i].count; });
  Array indices = Array::allocate(DType::int64, shares.children() * shape.rank());
  parallel_for(shares.children(), indices.size(), [&](int64_t begin, int64_t end) {
    with_constant_rank(shape.rank(), [&](auto rank) {
      shares.for_each_share(begin, end, [&](int64_t i, int64_t first, int64_t last) {
        const auto& [tensor, shift] = sources[ranges[i].source];
        const int64_t* in = tensor.index(ranges[i].begin + first - shares.begin(i)).data();
        int64_t* out = indices.mutable_data<int64_t>() + first * rank;
        for (const int64_t* const own = shift.begin(); first < last; ++first, in += rank)
          out = write_shifted(in, own, rank, out);
      });
    });
  });
  std::vector<Nodes> nodes;
  for (const ShiftedTensor& source : sources) nodes.emplace_back(source.tensor.values().values());
  Tree values = rearrange({shares.children()}, shares, nodes,
                          [&](int64_t begin, int64_t end, Picker& picker) {
                            for (const Range& range : ranges.subspan(begin, end - begin))
                              picker.add(range.source, range.begin, range.count);
                          });
  return sparse_of(std::move(indices), std::move(values.values), std::move(shape));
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

}  // namespace feedmill
