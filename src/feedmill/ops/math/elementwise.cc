#include <algorithm>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/expr.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/combine.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/math/stretched_tiles.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/ops/sparse/broadcast.h"

namespace feedmill {
namespace {

Error unsupported(const Spec& operand) {
  return type_error("{} is not supported; convert it with cast", name_of(operand.dtype));
}

/// `loop`, which takes values of the dtype `working`, between the casts from `from` and to `to`.
TileLoops between_casts(DType from, DType working, TileLoop loop, DType to) {
  TileLoops loops = cast_loops(from, working);
  const TileLoops after = cast_loops(loop.result, to);
  loops.push_back(std::move(loop));
  loops.insert(loops.end(), after.begin(), after.end());
  return loops;
}

bool changes_nothing(Transcendental /*function*/, DType /*dtype*/) { return false; }

bool changes_nothing(Unary function, DType dtype) {
  if (function == Unary::real || function == Unary::conj)
    return is_integer(dtype) || is_floating(dtype);
  return is_integer(dtype) &&
         (function == Unary::floor || function == Unary::ceil || function == Unary::round);
}

template <class Function>
void define_unary(std::string_view name, Function function, std::string_view doc) {
  const auto result_of = [=](DType dtype) {
    const DType raw = unary_loop(function, working_dtype(dtype)).result;
    return raw == working_dtype(dtype) ? dtype : raw;
  };
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    if (changes_nothing(function, args[0].dtype)) return args[0];
    if (unary_loop(function, working_dtype(args[0].dtype)).run == nullptr)
      throw unsupported(args[0]);
    return with_dtype(args[0], result_of(args[0].dtype));
  };
  const auto loops_for = [=](DType dtype) {
    if (changes_nothing(function, dtype)) return TileLoops();
    const TypedLoop loop = unary_loop(function, working_dtype(dtype));
    return between_casts(dtype, working_dtype(dtype), {loop.result, loop.run}, result_of(dtype));
  };
  OpDefinition& definition = define_op(fmt::format("math.{}(x)", name), doc, rule);
  definition.tile_loops = [=](const Op&, DType dtype, std::span<const Array* const>) {
    return loops_for(dtype);
  };
  definition.on_values = [=](const Op&, Values args) {
    return args[0].with_stored(
        run_tile_loops(args[0].parts()[0].values(), loops_for(args[0].dtype())));
  };
}

bool compares_strings(Binary function, DType dtype) {
  return dtype == DType::string && (function == Binary::equal || function == Binary::not_equal);
}

DType result_dtype(Binary function, DType operand) {
  if (is_comparison(function)) return DType::boolean;
  if ((function != Binary::divide && function != Binary::divide_no_nan) || !is_integer(operand))
    return operand;
  return item_size(operand) <= 2 ? DType::float32 : DType::float64;
}

DType loop_dtype(Binary function, DType operand) {
  return working_dtype(is_comparison(function) ? operand : result_dtype(function, operand));
}

/// The kind and shape of the result. A sparse operand's implicit zeros stay, so only a product or
/// a quotient takes more than a scalar.
Spec combined_spec(Binary function, const Spec& a, const Spec& b) {
  if (a.kind != Kind::sparse && b.kind != Kind::sparse) return broadcast_specs(a, b);
  const Spec& sparse = a.kind == Kind::sparse ? a : b;
  const Spec& other = a.kind == Kind::sparse ? b : a;
  const bool keeps_zeros =
      function == Binary::multiply || (function == Binary::divide && &sparse == &a);
  if (other.kind != Kind::dense || (other.rank() > 0 && !keeps_zeros)) {
    throw type_error(
        "{} and {} cannot be combined: a sparse value takes a scalar, or a dense factor or "
        "divisor; see sparse.add",
        to_string(a), to_string(b));
  }
  broadcast_side(*sparse.shape, *other.shape);
  return sparse;
}

TileLoops loops_with_scalar(Binary function, DType dtype, const Array& scalar,
                            bool scalar_is_first) {
  const DType working = loop_dtype(function, dtype);
  return between_casts(dtype, working,
                       loop_with_scalar(function, cast_values(scalar, working), scalar_is_first),
                       result_dtype(function, dtype));
}

TileCombiner combiner_for(Binary function, DType operands) {
  return {function, operands,
          is_comparison(function) ? operands : result_dtype(function, operands)};
}

Array combine_stored(Binary function, Array a, Array b) {
  if (a.dtype() == DType::string) return combine_values(function, std::move(a), std::move(b));
  const TileCombiner combiner = combiner_for(function, a.dtype());
  return combine_tiles(combiner, std::move(a), std::move(b));
}

bool have_one_shape(const Column& a, const Column& b) {
  const Layout& own = a.stored().layout;
  const Layout& other = b.stored().layout;
  return a.kind == Kind::dense && b.kind == Kind::dense && own.is_uniform() && other.is_uniform() &&
         own.common_shape() == other.common_shape() && own.is_repeated() == other.is_repeated();
}

Column combine_with_sparse(Binary function, const Column& a, const Column& b) {
  const Column& sparse = a.kind == Kind::sparse ? a : b;
  const DenseColumn& dense = (a.kind == Kind::sparse ? b : a).stored();
  if (is_plain(sparse.dtype())) {
    return combine_with_dense(combiner_for(function, sparse.dtype()), sparse, dense,
                              /*dense_is_first=*/&sparse == &b);
  }
  DenseColumn stored = sparse.stored().unrepeated();
  stored.values = combine_values(function, stored.values, filled(frame_of(stored), dense).values);
  return sparse.with_stored(std::move(stored));
}

Column combine(Binary function, Column a, Column b, const Spec& result) {
  if (result.kind == Kind::sparse) return combine_with_sparse(function, a, b);
  if (have_one_shape(a, b)) {
    Array& values = a.parts[0].values;
    values = combine_stored(function, std::move(values), std::move(b.parts[0].values));
    return a;
  }
  for (const bool is_first : {false, true}) {
    Column& whole = is_first ? b : a;
    if (const std::optional<TileSource> other = stretched_tiles(is_first ? a : b, whole)) {
      Array& values = whole.parts[0].values;
      const TileCombiner combiner = combiner_for(function, values.dtype());
      values = combine_tiles(combiner, std::move(values), *other, is_first);
      return std::move(whole);
    }
  }
  if (a.dtype() == DType::string && b.rank() == 0 && b.is_repeated()) {
    Array& values = a.parts[0].values;
    values = tabulate(values.size(), [&, other = b.stored().values.string_at(0)](int64_t i) {
      return (values.string_at(i) == other) == (function == Binary::equal);
    });
    return a;
  }
  std::array trees = {tree_of(a), tree_of(b)};
  a.parts.clear();  // The result may then reuse the memory.
  b.parts.clear();
  broadcast(trees);
  trees[0].values =
      combine_stored(function, std::move(trees[0].values), std::move(trees[1].values));
  return column_of(trees[0], result.ragged_rank);
}

void define_binary(std::string_view name, Binary function, std::string_view doc,
                   bool swapped = false) {
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    const DType dtype = args[0].dtype;
    if (!compares_strings(function, dtype) &&
        binary_loop(function, loop_dtype(function, dtype)) == nullptr) {
      throw unsupported(args[0]);
    }
    return with_dtype(combined_spec(function, args[0], args[1]), result_dtype(function, dtype));
  };
  const auto kernel = [=](const Call& call) -> Columns {
    return combine(function, std::move(call.args[swapped ? 1 : 0]),
                   std::move(call.args[swapped ? 0 : 1]), call.result.leaf());
  };
  const auto loops = [=](const Op&, DType dtype, std::span<const Array* const> scalars) {
    const bool first = scalars[0] != nullptr;
    return loops_with_scalar(function, dtype, *scalars[first ? 0 : 1], first != swapped);
  };
  define_op(fmt::format("math.{}(x: T, y: T)", name), doc, rule, kernel).tile_loops = loops;
}

Expr clip(const Op& /*op*/, std::span<const Expr> args) {
  const Expr capped =
      args[2].is_none() ? args[0] : Expr::apply(Op("math.minimum"), {args[0], args[2]});
  return args[1].is_none() ? capped : Expr::apply(Op("math.maximum"), {capped, args[1]});
}

[[gnu::constructor(kDefineOps)]] void define_math_elementwise_ops() {
  define_unary("negative", Unary::negative, "`-x`");
  define_unary("abs", Unary::abs, "The magnitude, which is real for complex numbers too.");
  define_unary("sign", Unary::sign, "-1, 0 or 1; for complex numbers, `x / abs(x)`.");
  define_unary("square", Unary::square, "`x * x`");
  define_unary("reciprocal", Unary::reciprocal, "`1 / x`");
  define_unary("logical_not", Unary::logical_not, "`~x`");
  define_unary("floor", Unary::floor, "The largest whole number that is not above `x`.");
  define_unary("ceil", Unary::ceil, "The smallest whole number that is not below `x`.");
  define_unary("round", Unary::round, "The nearest whole number, and of two the even one.");
  define_unary("sqrt", Unary::sqrt, "The square root.");
  define_unary("rsqrt", Unary::rsqrt, "`1 / sqrt(x)`");
  define_unary("real", Unary::real, "The real part.");
  define_unary("imag", Unary::imag, "The imaginary part.");
  define_unary("conj", Unary::conj, "The complex conjugate.");
  define_unary("is_nan", Unary::is_nan, "Whether a float is NaN.");
  define_unary("is_inf", Unary::is_inf, "Whether a float is infinite.");
  define_unary("is_finite", Unary::is_finite, "Whether a float is neither NaN nor infinite.");

  define_unary("exp", Transcendental::exp, "`e ** x`");
  define_unary("expm1", Transcendental::expm1, "`exp(x) - 1`, exact for small `x` too.");
  define_unary("log", Transcendental::log, "The natural logarithm.");
  define_unary("log1p", Transcendental::log1p, "`log(1 + x)`, exact for small `x` too.");
  define_unary("sin", Transcendental::sin, "The sine.");
  define_unary("cos", Transcendental::cos, "The cosine.");
  define_unary("tan", Transcendental::tan, "The tangent.");
  define_unary("asin", Transcendental::asin, "The inverse of `sin`.");
  define_unary("acos", Transcendental::acos, "The inverse of `cos`.");
  define_unary("atan", Transcendental::atan, "The inverse of `tan`.");
  define_unary("sinh", Transcendental::sinh, "The hyperbolic sine.");
  define_unary("cosh", Transcendental::cosh, "The hyperbolic cosine.");
  define_unary("tanh", Transcendental::tanh, "The hyperbolic tangent.");
  define_unary("asinh", Transcendental::asinh, "The inverse of `sinh`.");
  define_unary("acosh", Transcendental::acosh, "The inverse of `cosh`.");
  define_unary("atanh", Transcendental::atanh, "The inverse of `tanh`.");
  define_unary("sigmoid", Transcendental::sigmoid, "`1 / (1 + exp(-x))`");
  define_unary("softplus", Transcendental::softplus, "`log(1 + exp(x))`");

  define_binary("add", Binary::add, "`x + y`");
  define_binary("subtract", Binary::subtract, "`x - y`");
  define_binary("multiply", Binary::multiply, "`x * y`");
  define_binary("divide", Binary::divide,
                "`x / y`: float32 for integers of up to 16 bits, and float64 for wider ones.");
  define_binary("divide_no_nan", Binary::divide_no_nan, "`x / y`, or 0 where `y` is 0.");
  define_binary("squared_difference", Binary::squared_difference, "The square of `abs(x - y)`.");
  define_binary("floordiv", Binary::floordiv, "`x // y`");
  define_binary("floormod", Binary::floormod, "`x % y`, which has the sign of `y`.");
  define_binary("pow", Binary::pow, "`x ** y`");
  define_binary("minimum", Binary::minimum, "The smaller one, or NaN if either is.");
  define_binary("maximum", Binary::maximum, "The larger one, or NaN if either is.");
  define_binary("logical_and", Binary::logical_and, "`x & y`");
  define_binary("logical_or", Binary::logical_or, "Whether either is true.");
  define_binary("logical_xor", Binary::logical_xor, "`x ^ y`");
  define_binary("equal", Binary::equal, "`x == y`");
  define_binary("not_equal", Binary::not_equal, "`x != y`");
  define_binary("less", Binary::less, "`x < y`");
  define_binary("less_equal", Binary::less_equal, "`x <= y`");
  define_binary("greater", Binary::less, "`x > y`", /*swapped=*/true);
  define_binary("greater_equal", Binary::less_equal, "`x >= y`", /*swapped=*/true);
  define_op("math.clip(t, clip_value_min = None, clip_value_max = None)",
            "The nearest value between the bounds. NaN stays.")
      .expand = clip;
}

}  // namespace
}  // namespace feedmill
