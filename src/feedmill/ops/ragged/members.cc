#include "feedmill/ops/ragged/members.h"

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/ragged/view.h"

namespace feedmill {
namespace {

void define_constructor(const std::string& partition, bool takes_lengths) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_not_sparse(args[0], "values");
    expect_min_rank(args[0], 1, "values");
    expect_kind(args[1], Kind::dense, partition);
    expect_integers(args[1], partition);
    expect_rank(args[1], 1, partition);
    const int64_t given = (*args[1].shape)[0];
    const int64_t rows = takes_lengths ? given : std::max(given - 1, kUnknown);
    return Spec::ragged(args[0].dtype, Shape{rows, kUnknown} + args[0].shape->from_axis(1),
                        args[0].ragged_rank + 1);
  };
  const auto build = [=](const Op&, std::span<const Value> args) -> Element {
    const Tensor given = args[1].dense();
    Tensor splits(cast_values(given.values(), DType::int64), given.shape());
    if (takes_lengths) splits = splits_from_lengths(splits);
    if (args[0].kind() == Kind::ragged) {
      return RaggedTensor::from_row_splits(args[0].ragged(), std::move(splits));
    }
    return RaggedTensor::from_row_splits(args[0].dense(), std::move(splits));
  };
  define_op(
      {"RaggedTensor.from_" + partition, rule, per_element(build), {std::nullopt, DType::int64}});
}

/// For an op that gives a vector with `extra` more items than there are rows.
Rule partition_rule(int64_t extra) {
  return [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::ragged, "the value");
    const int64_t rows = (*args[0].shape)[0];
    return Spec::dense(DType::int64, {rows == kUnknown ? kUnknown : rows + extra});
  };
}

Columns row_lengths_kernel(const Call& call) {
  ArrayBuilder lengths(DType::int64, call.args[0].splits(0).values.size());
  Layout layout = layout_of_lengths(call.rows, [&](int64_t row) {
    const Dims splits = call.args[0].splits(0).integers(row);
    for (size_t i = 1; i < splits.size(); ++i) lengths.append_int64(splits[i] - splits[i - 1]);
    return std::ssize(splits) - 1;
  });
  return DenseColumn{std::move(layout), lengths.finish()};
}

/// `values`: the entries of a sparse value, or a ragged one without its outermost partition.
ElementSpec values_rule(const Op& /*op*/, std::span<const Spec> args) {
  const Spec& x = args[0];
  if (x.kind == Kind::sparse) return Spec::dense(x.dtype, {kUnknown});
  if (x.kind == Kind::dense) throw type_error("a dense value ({}) has no values", to_string(x));
  const Shape shape = Shape{kUnknown} + x.shape->from_axis(2);
  return Spec{x.ragged_rank > 1 ? Kind::ragged : Kind::dense, x.dtype, shape, x.ragged_rank - 1};
}

Columns values_kernel(const Call& call) {
  Column& x = call.args[0];
  if (x.ragged_rank() <= 1) return std::move(x.parts[0]);
  x.parts.erase(x.parts.begin() + 1);
  return std::move(x);
}

/// `with_values` is `with_flat_values` for a sparse value, and else a new cut at the same splits.
ElementSpec with_values_rule(const Op& /*op*/, std::span<const Spec> args) {
  const bool is_ragged = args[0].kind == Kind::ragged;
  const Op inner(is_ragged ? "RaggedTensor.from_row_splits" : "with_flat_values");
  if (!is_ragged) return inner.definition().rule(inner, args);
  return inner.definition().rule(inner, std::array{args[1], partition_rule(1)(inner, args).leaf()});
}

Columns with_values_kernel(const Call& call) {
  const bool flat = call.args[0].kind == Kind::sparse ||
                    (call.args[0].ragged_rank() == 1 && call.args[1].kind == Kind::dense);
  const Op inner(flat ? "with_flat_values" : "RaggedTensor.from_row_splits");
  if (!flat) call.args[0] = std::exchange(call.args[1], call.args[0].splits(0));
  return inner.definition().kernel({inner, call.args, call.rows, call.result, call.effects});
}

ElementSpec to_tensor_rule(const Op& /*op*/, std::span<const Spec> args) {
  if (args[0].kind == Kind::sparse) throw type_error("the value must be ragged, not sparse");
  if (args.size() > 1) expect_scalar(args[1], "default_value");
  return Spec::dense(args[0].dtype, *args[0].shape);
}

Columns to_tensor_kernel(const Call& call) {
  const Column& x = call.args[0];
  const DenseColumn fill = fill_values(call, 1);
  LayoutBuilder shapes(x.rank());
  for (int64_t row = 0; row < call.rows; ++row) shapes.add(RaggedView(x, row).bounding_shape());
  Layout layout = shapes.finish();
  ArrayBuilder out(x.dtype(), layout.value_count());
  for (int64_t row = 0; row < call.rows; ++row) {
    append_padded(x, row, layout.shape(row), fill.values, fill.layout.begin(row), out);
  }
  return DenseColumn{std::move(layout), out.finish()};
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_constructor("row_splits", /*takes_lengths=*/false);
  define_constructor("row_lengths", /*takes_lengths=*/true);
  define_op({"row_splits", partition_rule(1),
             [](const Call& call) -> Columns { return call.args[0].splits(0); }});
  define_op({"row_lengths", partition_rule(0), row_lengths_kernel});
  define_op({"values", values_rule, values_kernel});
  define_op({"with_values", with_values_rule, with_values_kernel});
  define_op({"to_tensor", to_tensor_rule, to_tensor_kernel, {}, /*same_dtypes=*/true});
}

}  // namespace
}  // namespace feedmill
