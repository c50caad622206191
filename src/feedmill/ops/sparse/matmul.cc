#include "feedmill/ops/array/take.h"
#include "feedmill/ops/array/transpose.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/sparse/matmul_kernels.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

Shape product_shape(const Op& op, const Shape& a, const Shape& b) {
  const int64_t a_inner = op.get<bool>("adjoint_a") ? 0 : 1;
  const int64_t b_inner = op.get<bool>("adjoint_b") ? 1 : 0;
  if (!are_compatible({a[a_inner]}, {b[b_inner]})) {
    throw argument_error("the inner dimensions of {} and {} differ: {} and {}", describe(a),
                         describe(b), a[a_inner], b[b_inner]);
  }
  return {a[1 - a_inner], b[1 - b_inner]};
}

ElementSpec matmul_rule(const Op& op, Specs args) {
  expect_one_sparse(args[0], args[1], /*both_may_be=*/false);
  expect_numbers(args[0], "sp_a");
  expect_rank(args[0], 2, "sp_a");
  expect_rank(args[1], 2, "b");
  return Spec::dense(args[0].dtype, product_shape(op, *args[0].shape, *args[1].shape));
}

Tensor transposed_matrix(const Tensor& matrix) {
  const Tree tree = transposed(tree_of(Column::repeated(matrix, 1)), {1, 0});
  return {tree.values, tree.shape(0)};
}

/// In the dtype of the product's loops, and conjugated if the operand is an adjoint.
Array factors(const Array& values, bool is_adjoint) {
  const DType dtype = values.dtype();
  if (!is_adjoint || !is_complex(dtype)) {
    return cast_values(values, is_integer(dtype) ? DType::uint64 : working_dtype(dtype));
  }
  return run_tile_loops(values, std::array{TileLoop{dtype, unary_loop(Unary::conj, dtype).run}});
}

Element multiply(const Op& op, Values args) {
  const Shape shape = product_shape(op, *args[0].spec().shape, *args[1].spec().shape);
  // With the sparse operand second, this computes the product's transpose: (AB)' = B'A'.
  const bool flipped = args[1].kind() == Kind::sparse;
  const bool sparse_adjoint = op.get<bool>(flipped ? "adjoint_b" : "adjoint_a");
  const bool dense_adjoint = op.get<bool>(flipped ? "adjoint_a" : "adjoint_b");
  const SparseTensor sparse = args[flipped ? 1 : 0].sparse();
  Tensor dense = args[flipped ? 0 : 1].dense();
  if (dense_adjoint != flipped) dense = transposed_matrix(dense);

  const Array values = factors(sparse.values().values(), sparse_adjoint);
  const Array rows = factors(dense.values(), dense_adjoint);
  Array out = zeros(values.dtype(), element_count(shape));
  const Entries entries = entries_of(sparse.indices());
  const int64_t out_axis = sparse_adjoint != flipped ? 1 : 0;
  const int64_t width = dense.shape()[1];
  // Threads can share the entries by rows, where each of those makes one row of the result.
  const int64_t work = saturating_multiply(entries.count, width / 8 + 1);
  const bool by_rows = out_axis == 0 && part_count(work) > 1 && order_of(sparse).runs;
  const Axis runs = by_rows ? order_of(sparse).runs->entries : Axis::uniform(1, entries.count);
  parallel_for(runs.parents(), work, [&](int64_t begin, int64_t end) {
    const int64_t first = runs.begin(begin);
    apply_row_updates(values.dtype(),
                      {entries.slice(first, runs.begin(end)), out_axis,
                       values.slice(first, 0).data(), rows.data(), out.mutable_data(), width});
  });
  out = cast_values(std::move(out), sparse.dtype());
  return flipped ? transposed_matrix({out, {shape[1], shape[0]}}) : Tensor(out, shape);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_matmul_ops() {
  define_op(
      "sparse.sparse_dense_matmul(sp_a: T, b: T, adjoint_a: bool = False, adjoint_b: bool = False)",
      "The dense product of two matrices, of which either is sparse.", matmul_rule,
      PerElement{multiply});
}

}  // namespace
}  // namespace feedmill
