#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

ElementSpec make_rule(const Op& /*op*/, Specs args) {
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
  column.values = as_int64(column.values);
  if (column.values.items().is_borrowed()) column.values = copy_of(column.values);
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

void define_member(std::string_view declaration, std::string_view doc, size_t part) {
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "the value");
    const int64_t rank = args[0].rank();
    return Spec::dense(DType::int64, part == kIndicesPart ? Shape{kUnknown, rank} : Shape{rank});
  };
  define_op(declaration, doc, rule,
            [=](const Call& call) -> Columns { return std::move(call.args[0].parts[part]); });
}

[[gnu::constructor(kDefineOps)]] void define_sparse_members_ops() {
  define_op("SparseTensor(indices: tensor[int64], values, dense_shape: tensor[int64])",
            "The sparse value of these parts, which are validated.", make_rule, make_kernel);
  define_member("SparseTensor.indices(self)", "An int64 matrix with one row for each entry.",
                kIndicesPart);
  define_member("SparseTensor.dense_shape(self)", "The shape, as an int64 vector.",
                kDenseShapePart);
}

}  // namespace
}  // namespace feedmill
