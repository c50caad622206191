#include "feedmill/ops/math/cast.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/op.h"

namespace feedmill {
namespace {

void check_castable(DType from, DType to) {
  if (from == to || (is_plain(from) && is_plain(to))) return;
  throw type_error("{} cannot be cast to {}{}", name_of(from), name_of(to),
                   from == DType::string ? "; use strings.to_number" : "");
}

ElementSpec cast_rule(const Op& op, Specs args) {
  check_castable(args[0].dtype, op.get<DType>("dtype"));
  return with_dtype(args[0], op.get<DType>("dtype"));
}

[[gnu::constructor(kDefineOps)]] void define_math_cast_ops() {
  define_op(
      "cast(x, dtype: dtype)",
      "Converts bools and numbers. A float beyond an integer's range saturates, and NaN becomes 0.",
      cast_rule)
      .tile_loops = [](const Op& op, DType from, std::span<const Array* const>) {
    return cast_loops(from, op.get<DType>("dtype"));
  };
}

}  // namespace

TileLoops cast_loops(DType from, DType to) {
  check_castable(from, to);
  if (from == to) return {};
  if (const UnaryLoop loop = cast_loop(from, to)) return {{to, loop}};
  return {{DType::float32, cast_loop(from, DType::float32)}, {to, cast_loop(DType::float32, to)}};
}

Array cast_values(Array values, DType dtype) {
  const TileLoops loops = cast_loops(values.dtype(), dtype);
  return run_tile_loops(std::move(values), loops);
}

}  // namespace feedmill
