// The ops that pick some of a sparse tensor's entries, and keep their order.

#include <algorithm>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/index_kernels.h"
#include "feedmill/ops/sparse/long_rows.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

ElementSpec sparse_slice_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_index_vector(args[1], args[0].rank(), "start");
  expect_index_vector(args[2], args[0].rank(), "size");
  return Spec::sparse(args[0].dtype, Shape::filled(args[0].rank(), kUnknown));
}

/// The entries of a tensor that can lie in some rows, as far as a search tells.
Range near_rows(const SparseTensor& input, int64_t first_row, int64_t rows) {
  if (rows == input.dense_shape()[0] || !has_canonical_order(input))
    return {0, 0, input.entry_count()};
  const auto first_in = [&](int64_t row) {
    Shape index = Shape::filled(input.rank(), 0);
    index[0] = row;
    return first_not_before(entries_of(input.indices()), 0, index);
  };
  const int64_t first = first_in(first_row);
  return {0, first, first_in(first_row + rows) - first};
}

/// The entries in the box of that shape at `start`, which ends no later than the tensor.
SparseTensor in_box(const SparseTensor& input, const Shape& start, const Shape& shape) {
  if (shape == input.dense_shape()) return input;
  Shape shift;
  for (const int64_t first : start) shift.push_back(-first);
  const Range near = near_rows(input, start[0], shape[0]);
  const bool takes_many_rows = near.count >= input.entry_count() / 16;  // All are searched.
  if (takes_many_rows && has_long_rows(input, /*searches=*/2)) {
    std::vector<Range> ranges = entries_in_columns(input, start[1], start[1] + shape[1]);
    std::erase_if(ranges, [&](const Range& row) {
      return row.begin < near.begin || row.begin >= near.begin + near.count;
    });
    return join_entries(std::array{ShiftedTensor{input, shift}}, ranges, shape);
  }
  const int64_t rank = input.rank();
  const SparseTensor some =
      sparse_of(input.indices().values().slice(near.begin * rank, near.count * rank),
                input.values().values().slice(near.begin, near.count), input.dense_shape());
  Array is_inside = Array::allocate(DType::boolean, near.count);
  parallel_for(near.count, [&](int64_t begin, int64_t end) {
    index_loops(rank).mark_inside(entries_of(some.indices()).slice(begin, end), start, shape,
                                  is_inside.mutable_data<bool>() + begin);
  });
  return take_entries(some, integers_of(Mask(is_inside).places()), shift, shape);
}

Element slice_sparse(const Op& op, Values args) {
  sparse_slice_rule(op, specs_of(args));
  const SparseTensor input = args[0].sparse();
  const Shape start = shape_from(args[1]);
  Shape shape = shape_from(args[2]);
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    expect_at_least(start[axis], 0, "each start");
    expect_at_least(shape[axis], 0, "each size");
    shape[axis] = std::clamp<int64_t>(input.dense_shape()[axis] - start[axis], 0, shape[axis]);
  }
  return in_box(input, start, shape);
}

ElementSpec retain_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_kind(args[1], Kind::dense, "to_retain");
  expect_dtype(args[1], DType::boolean, "to_retain");
  expect_rank(args[1], 1, "to_retain");
  return args[0];
}

Element retain(const Op& /*op*/, Values args) {
  const SparseTensor input = args[0].sparse();
  const auto keep = args[1].dense().span<bool>();
  if (std::ssize(keep) != input.entry_count()) {
    throw data_error("to_retain has {} values for {} entries", keep.size(), input.entry_count());
  }
  const Mask mask(args[1].dense().values());
  return sparse_of(mask.apply(input.indices().values(), input.rank()),
                   mask.apply(input.values().values()), input.dense_shape());
}

[[gnu::constructor(kDefineOps)]] void define_sparse_select_ops() {
  define_op("sparse.slice(sp_input, start: tensor[int64], size: tensor[int64])",
            "The entries in a box, which ends where the tensor does.", sparse_slice_rule,
            PerElement{slice_sparse});
  define_op("sparse.retain(sp_input, to_retain: tensor[bool])",
            "The entries for which a vector of bools is true.", retain_rule, PerElement{retain});
}

}  // namespace
}  // namespace feedmill
