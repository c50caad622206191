// The ops that give each entry of a sparse tensor another index or place.

#include "feedmill/ops/array/shapes.h"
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

ElementSpec reorder_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  return args[0];
}

[[gnu::constructor(kDefineOps)]] void define_sparse_reindex_ops() {
  define_op("sparse.reshape(sp_input, shape: tensor[int64])",
            "The same row-major places in another shape, of which one dimension may be -1.",
            sparse_reshape_rule, PerElement{reshape_sparse});
  define_op("sparse.reorder(sp_input)",
            "The entries in row-major order. A repeated index is an error.", reorder_rule,
            [](const Call& call) { return canonical_rows(call.args[0]); })
      .on_values = [](const Op&, Values args) { return canonical(args[0].sparse()); };
}

}  // namespace
}  // namespace feedmill
