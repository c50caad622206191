#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/broadcast.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/flat.h"
#include "feedmill/ops/ragged/view.h"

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

void define_unary(const std::string& name, Unary function) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    if (unary_loop(function, working_dtype(args[0].dtype)) == nullptr) throw unsupported(args[0]);
    return args[0];
  };
  const auto loops = [=](const Op&, DType dtype, std::span<const Array* const>) {
    const DType working = working_dtype(dtype);
    return between_casts(dtype, working, {working, unary_loop(function, working)}, dtype);
  };
  define_op({.name = "math." + name, .rule = rule, .tile_loops = loops});
}

bool compares_strings(Binary function, DType dtype) {
  return dtype == DType::string && (function == Binary::equal || function == Binary::not_equal);
}

DType result_dtype(Binary function, DType operand) {
  if (is_comparison(function)) return DType::boolean;
  if (function != Binary::divide || !is_integer(operand)) return operand;
  return item_size(operand) <= 2 ? DType::float32 : DType::float64;
}

DType loop_dtype(Binary function, DType operand) {
  return working_dtype(is_comparison(function) ? operand : result_dtype(function, operand));
}

/// The kind and shape of the result. Stored values broadcast against whatever has no structure.
Spec combined_spec(const Spec& a, const Spec& b) {
  if (a.kind == Kind::dense && b.kind == Kind::dense) {
    return Spec::dense(a.dtype, broadcast_shapes(*a.shape, *b.shape));
  }
  if (a.kind == Kind::dense) return combined_spec(b, a);
  if (b.kind == Kind::dense && b.rank() == 0) return a;
  if (a.kind == Kind::ragged && b.kind == Kind::ragged && a.is_compatible_with(b)) return a;
  throw type_error(
      "{} and {} cannot be combined: sparse and ragged values take a scalar, and ragged ones also "
      "a value with the same rows",
      to_string(a), to_string(b));
}

Array compare_strings(const Array& a, const Array& b, bool want_equal) {
  Array out = Array::allocate(DType::boolean, a.size());
  for (int64_t i = 0; i < a.size(); ++i) {
    out.mutable_data<bool>()[i] = (a.string_at(i) == b.string_at(i)) == want_equal;
  }
  return out;
}

/// The scalar is spread over one tile, so that one loop serves with and without broadcasting.
TileLoops loops_with_scalar(Binary function, DType dtype, const Array& scalar,
                            bool scalar_is_first) {
  const DType working = loop_dtype(function, dtype);
  const Array tile =
      DenseColumn::repeated({cast_values(scalar, working), {}}, kTileValues).unrepeated().values;
  const auto run = [=, loop = binary_loop(function, working)](const void* in, void* out,
                                                              int64_t count) {
    scalar_is_first ? loop(tile.data(), in, out, count) : loop(in, tile.data(), out, count);
  };
  return between_casts(dtype, working, {is_comparison(function) ? DType::boolean : working, run},
                       result_dtype(function, dtype));
}

Column combine(Binary function, Column& a, Column& b) {
  for (int64_t row = 0; a.kind == Kind::ragged && b.kind == Kind::ragged && row < a.rows(); ++row) {
    check_same_outer_shape({a, row}, {b, row}, a.ragged_rank() + 1);
  }
  const DType dtype = a.dtype();
  Layout layout = broadcast_layouts(a.stored().layout, b.stored().layout);
  Array left = broadcast_values(DenseColumn(std::move(a.parts[0])), layout);
  Array right = broadcast_values(b.stored(), layout);
  Array out;
  if (dtype == DType::string) {
    out = compare_strings(left, right, function == Binary::equal);
  } else {
    const DType working = loop_dtype(function, dtype);
    out = combine_values(function, cast_values(std::move(left), working),
                         cast_values(std::move(right), working));
  }
  Column& result = a.kind != Kind::dense ? a : b;
  result.parts[0] = {std::move(layout), cast_values(std::move(out), result_dtype(function, dtype))};
  return std::move(result);
}

void define_binary(const std::string& name, Binary function, bool swapped = false) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    const DType dtype = args[0].dtype;
    if (!compares_strings(function, dtype) &&
        binary_loop(function, loop_dtype(function, dtype)) == nullptr) {
      throw unsupported(args[0]);
    }
    return with_dtype(combined_spec(args[0], args[1]), result_dtype(function, dtype));
  };
  const auto kernel = [=](const Call& call) -> Columns {
    return combine(function, call.args[swapped ? 1 : 0], call.args[swapped ? 0 : 1]);
  };
  const auto loops = [=](const Op&, DType dtype, std::span<const Array* const> scalars) {
    const bool first = scalars[0] != nullptr;
    return loops_with_scalar(function, dtype, *scalars[first ? 0 : 1], first != swapped);
  };
  define_op({.name = "math." + name,
             .rule = rule,
             .kernel = kernel,
             .same_dtypes = true,
             .tile_loops = loops});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_unary("negative", Unary::negative);
  define_unary("abs", Unary::abs);
  define_unary("logical_not", Unary::logical_not);
  define_unary("floor", Unary::floor);
  define_unary("ceil", Unary::ceil);
  define_unary("sqrt", Unary::sqrt);
  define_unary("exp", Unary::exp);
  define_unary("log", Unary::log);
  define_unary("log1p", Unary::log1p);
  define_binary("add", Binary::add);
  define_binary("subtract", Binary::subtract);
  define_binary("multiply", Binary::multiply);
  define_binary("divide", Binary::divide);
  define_binary("floordiv", Binary::floordiv);
  define_binary("floormod", Binary::floormod);
  define_binary("pow", Binary::pow);
  define_binary("minimum", Binary::minimum);
  define_binary("maximum", Binary::maximum);
  define_binary("logical_and", Binary::logical_and);
  define_binary("logical_or", Binary::logical_or);
  define_binary("equal", Binary::equal);
  define_binary("not_equal", Binary::not_equal);
  define_binary("less", Binary::less);
  define_binary("less_equal", Binary::less_equal);
  define_binary("greater", Binary::less, /*swapped=*/true);
  define_binary("greater_equal", Binary::less_equal, /*swapped=*/true);
}

}  // namespace
}  // namespace feedmill
