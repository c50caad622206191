#include "feedmill/ops/array/members.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"

namespace feedmill {
namespace {

ElementSpec size_rule(const Op& op, std::span<const Spec> /*args*/) {
  const Spec result = Spec::dense(op.get<DType>("out_type"), {});
  expect_integers(result, "out_type");
  return result;
}

Columns size_kernel(const Call& call) {
  const Column& x = call.args[0];
  ArrayBuilder sizes(DType::int64, call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    sizes.append_int64(x.kind == Kind::sparse ? element_count(x.dense_shape().integers(row))
                                              : x.stored().layout.count(row));
  }
  const Value result = convert(Tensor(sizes.finish(), {call.rows}), call.op.get<DType>("out_type"));
  return DenseColumn::scalars(result.dense().values());
}

Spec stored_spec(const Spec& spec) {
  if (spec.kind == Kind::dense) {
    throw type_error("the value must be sparse or ragged, but is {}", to_string(spec));
  }
  const Shape inner =
      spec.kind == Kind::ragged ? spec.shape->from_axis(spec.ragged_rank + 1) : Shape();
  return Spec::dense(spec.dtype, Shape{kUnknown} + inner);
}

ElementSpec with_stored_rule(const Op& /*op*/, std::span<const Spec> args) {
  stored_spec(args[0]);
  expect_kind(args[1], Kind::dense, "the new values");
  expect_min_rank(args[1], 1, "the new values");
  Spec result = with_dtype(args[0], args[1].dtype);
  if (result.kind == Kind::sparse) {
    expect_rank(args[1], 1, "the new values");
  } else {
    result.shape = result.shape->before_axis(result.ragged_rank + 1) + args[1].shape->from_axis(1);
  }
  return result;
}

Columns with_stored_kernel(const Call& call) {
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t old_count = call.args[0].stored().layout.dim(row, 0);
    if (call.args[1].length(row) != old_count) {
      throw data_error("there are {} new values for {} old ones", call.args[1].length(row),
                       old_count);
    }
  }
  return call.args[0].with_stored(std::move(call.args[1].parts[0]));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"size", size_rule, size_kernel});
  define_op(
      {"flat_values",
       [](const Op&, std::span<const Spec> args) -> ElementSpec { return stored_spec(args[0]); },
       [](const Call& call) -> Columns { return std::move(call.args[0].parts[0]); }});
  define_op({"with_flat_values", with_stored_rule, with_stored_kernel});
}

}  // namespace
}  // namespace feedmill
