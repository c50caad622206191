#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"

namespace feedmill {
namespace {

ElementSpec pad_to_size_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "values");
  expect_min_rank(args[0], 1, "values");
  expect_at_least(op.get<int64_t>("size"), 0, "size");
  if (args.size() > 1) expect_scalar(args[1], "fill");
  return Spec::dense(args[0].dtype, args[0].shape->replacing(0, 1, {op.get<int64_t>("size")}));
}

Columns pad_to_size_kernel(const Call& call) {
  const Column& values = call.args[0];
  const int64_t size = call.op.get<int64_t>("size");
  LayoutBuilder shapes(values.rank());
  for (int64_t row = 0; row < call.rows; ++row) {
    if (values.length(row) > size)
      throw data_error("there are {} values, and room for only {}", values.length(row), size);
    shapes.add(values.stored().layout.shape(row).replacing(0, 1, {size}));
  }
  const Layout layout = shapes.finish();
  return DenseColumn{layout, pad_rows(values, layout, call.fill_values("fill"))};
}

[[gnu::constructor(kDefineOps)]] void define_array_pad_to_size_ops() {
  define_op("pad_to_size(values: T, size: int, fill: T = None)",
            "Filled up along the first dimension, by default with zeros. More values are an error.",
            pad_to_size_rule, pad_to_size_kernel);
}

}  // namespace
}  // namespace feedmill
