#include "feedmill/ops/sparse/members.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"

namespace feedmill {
namespace {

ElementSpec make_rule(const Op& /*op*/, std::span<const Spec> args) {
  constexpr std::array<std::string_view, 3> kNames = {"indices", "values", "dense_shape"};
  for (size_t i = 0; i < kNames.size(); ++i) expect_kind(args[i], Kind::dense, kNames[i]);
  expect_integers(args[0], "indices");
  expect_integers(args[2], "dense_shape");
  expect_rank(args[1], 1, "values");
  expect_rank(args[2], 1, "dense_shape");
  const int64_t rank = (*args[2].shape)[0];
  if (rank == kUnknown) return Spec{Kind::sparse, args[1].dtype};
  return Spec::sparse(args[1].dtype, Shape::filled(rank, kUnknown));
}

/// In memory that cannot change once it has been checked.
DenseColumn own_int64(DenseColumn column) {
  column.values = cast_values(std::move(column.values), DType::int64);
  if (column.values.items().is_borrowed()) column.values = column.values.copy();
  return column;
}

Columns make_kernel(const Call& call) {
  DenseColumn indices = own_int64(call.args[0].stored());
  const DenseColumn& values = call.args[1].stored();
  DenseColumn dense_shape = own_int64(call.args[2].stored());
  const int64_t rank = dense_shape.layout.dim(0, 0);
  if (indices.layout.rank() == 1 && indices.values.size() == 0) {  // A bare [] has no columns.
    indices.layout = Layout::uniform(call.rows, {0, rank});
  }
  for (int64_t row = 0; row < call.rows; ++row) {
    if (dense_shape.layout.dim(row, 0) != rank) throw data_error("the rows differ in rank");
    check_sparse_shapes(indices.layout.shape(row), values.layout.shape(row), rank);
    check_sparse_indices(indices.row_data<int64_t>(row), values.layout.count(row),
                         dense_shape.integers(row));
  }
  dense_shape.layout =
      dense_shape.layout.is_uniform() ? dense_shape.layout : Layout::uniform(call.rows, {rank});
  return Column::sparse(std::move(indices), values, std::move(dense_shape));
}

void define_member(std::string name, size_t part) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "the value");
    const int64_t rank = args[0].rank();
    return Spec::dense(DType::int64, part == kIndicesPart ? Shape{kUnknown, rank} : Shape{rank});
  };
  define_op({std::move(name), rule,
             [=](const Call& call) -> Columns { return std::move(call.args[0].parts[part]); }});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"SparseTensor", make_rule, make_kernel, {DType::int64, std::nullopt, DType::int64}});
  define_member("indices", kIndicesPart);
  define_member("dense_shape", kDenseShapePart);
}

}  // namespace
}  // namespace feedmill
