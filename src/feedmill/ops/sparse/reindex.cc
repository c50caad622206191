// The ops that give each entry of a sparse tensor another index or place.

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

ElementSpec sparse_reshape_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  return Spec{Kind::sparse, args[0].dtype, shape_operand(op, args[1], "shape")};
}

Element reshape_sparse(const Op& /*op*/, Values args) {
  const SparseTensor input = args[0].sparse();
  const Shape shape = resolved_shape(input.dense_shape(), shape_from(args[1]));
  const Entries entries = entries_of(input.indices());
  const Shape old_strides = strides_of(input.dense_shape());
  Array indices = Array::allocate(DType::int64, entries.count * shape.rank());
  parallel_for(shape.rank() > 0 ? entries.count : 0, [&](int64_t begin, int64_t end) {
    with_constant_rank(shape.rank(), [=, strides = Dims(old_strides), sizes = Dims(shape),
                                      all = indices.mutable_data<int64_t>()](auto rank) {
      for (int64_t entry = begin; entry < end; ++entry) {
        int64_t* const out = all + entry * rank;
        int64_t place = offset_of(entries.index(entry), strides);
        for (int64_t axis = rank - 1; axis > 0; --axis) {
          const int64_t size = sizes[axis];
          out[axis] = place % size;
          place /= size;
        }
        out[0] = place;
      }
    });
  });
  return sparse_of(std::move(indices), input.values().values(), shape);
}

ElementSpec transpose_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  return Spec::sparse(args[0].dtype, permuted(*args[0].shape, permutation_of(op, args[0].rank())));
}

/// A counting sort by column, for a canonical matrix of plain values with few columns.
SparseTensor transposed_by_counting(const SparseTensor& matrix) {
  const Entries entries = entries_of(matrix.indices());
  const int64_t columns = matrix.dense_shape()[1];
  const int64_t parts =
      std::clamp<int64_t>(entries.count / columns / 16, 1, part_count(entries.count / 32));
  std::vector<std::vector<int64_t>> places(parts);
  const auto own = [&](int64_t part) {
    return entries.slice(part_begin(part, parts, entries.count),
                         part_begin(part + 1, parts, entries.count));
  };
  for_each_part(parts, [&](int64_t part) {
    places[part].resize(columns);
    const Entries some = own(part);
    for (int64_t entry = 0; entry < some.count; ++entry)
      ++places[part][some.indices[2 * entry + 1]];
  });
  for (int64_t column = 0, total = 0; column < columns; ++column) {
    for (std::vector<int64_t>& counts : places) total += std::exchange(counts[column], total);
  }
  Array indices = Array::allocate(DType::int64, 2 * entries.count);
  Array values = Array::allocate(matrix.dtype(), entries.count);
  visit_word(item_size(values.dtype()), [&]<class Item>(Item) {
    for_each_part(parts, [&](int64_t part) {
      const Entries some = own(part);
      const Item* const in =
          matrix.values().values().data<Item>() + part_begin(part, parts, entries.count);
      int64_t* const next = places[part].data();
      int64_t* const out_indices = indices.mutable_data<int64_t>();
      Item* const out = values.mutable_data<Item>();
      for (int64_t entry = 0; entry < some.count; ++entry) {
        const int64_t ahead = next[some.indices[2 * std::min(entry + 16, some.count - 1) + 1]];
        __builtin_prefetch(out_indices + 2 * ahead, 1);
        __builtin_prefetch(out + ahead, 1);
        const int64_t column = some.indices[2 * entry + 1];
        const int64_t place = next[column]++;
        out_indices[2 * place] = column;
        out_indices[2 * place + 1] = some.indices[2 * entry];
        out[place] = in[entry];
      }
    });
  });
  return sparse_of(std::move(indices), std::move(values), {columns, matrix.dense_shape()[0]});
}

Element transpose(const Op& op, Values args) {
  const SparseTensor input = args[0].sparse();
  const Shape permutation = permutation_of(op, input.rank());
  const bool has_few_columns = permutation == Shape{1, 0} &&
                               input.entry_count() >= std::max<int64_t>(input.dense_shape()[1], 1);
  if (has_few_columns && is_plain(input.dtype()) && order_of(input).is_canonical)
    return transposed_by_counting(input);
  return sorted(input, permutation);
}

ElementSpec reorder_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  return args[0];
}

Columns reorder(const Call& call) {
  for (int64_t row = 0; row < call.rows; ++row) {
    if (is_canonical(entries_of(call.args[0], row))) continue;
    return PerElement{
        [](const Op&, Values args) -> Element { return canonical(args[0].sparse()); }}(call);
  }
  return std::move(call.args[0]);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_reindex_ops() {
  define_op("sparse.reshape(sp_input, shape: tensor[int64])",
            "The same row-major places in another shape, of which one dimension may be -1.",
            sparse_reshape_rule, PerElement{reshape_sparse});
  define_op("sparse.transpose(sp_input, perm: ints = None)",
            "Permutes the axes, or reverses them. The result is in row-major order.",
            transpose_rule, PerElement{transpose});
  define_op("sparse.reorder(sp_input)",
            "The entries in row-major order. A repeated index is an error.", reorder_rule, reorder);
}

}  // namespace
}  // namespace feedmill
