#include "feedmill/ops/math/cast.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/kernels.h"

namespace feedmill {
namespace {

void check_castable(DType from, DType to) {
  if (from == to || (is_plain(from) && is_plain(to))) return;
  throw type_error("{} cannot be cast to {}{}", name_of(from), name_of(to),
                   from == DType::string ? "; use strings.to_number" : "");
}

ElementSpec cast_rule(const Op& op, std::span<const Spec> args) {
  check_castable(args[0].dtype, op.get<DType>("dtype"));
  return with_dtype(args[0], op.get<DType>("dtype"));
}

Columns cast_kernel(const Call& call) {
  Array& values = call.args[0].parts[0].values;
  values = cast_values(std::move(values), call.op.get<DType>("dtype"));
  return std::move(call.args[0]);
}

[[gnu::constructor(kDefineOps)]] void define() { define_op({"cast", cast_rule, cast_kernel}); }

}  // namespace

Array cast_values(Array values, DType dtype) {
  check_castable(values.dtype(), dtype);
  if (values.dtype() == dtype) return values;
  const UnaryLoop loop = cast_loop(values.dtype(), dtype);
  if (loop == nullptr) return cast_values(cast_values(std::move(values), DType::float32), dtype);
  Array result = Array::allocate(dtype, values.size());
  loop(values.data(), result.mutable_data(), values.size());
  return result;
}

}  // namespace feedmill
