#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/broadcast.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"

namespace feedmill {
namespace {

/// The 16-bit floats compute as float32.
DType working_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

Error unsupported(const Spec& operand) {
  return type_error("{} is not supported; convert it with cast", name_of(operand.dtype));
}

/// Memory for the results: an operand's own, if nothing else can see it.
Array output_for(DType dtype, int64_t size, std::initializer_list<const Array*> operands) {
  for (const Array* operand : operands) {
    if (operand->dtype() == dtype && operand->size() == size && operand->items().is_unique()) {
      return *operand;
    }
  }
  return Array::allocate(dtype, size);
}

void define_unary(const std::string& name, Unary function) {
  const auto rule = [=](const Op&, std::span<const Spec> args) -> ElementSpec {
    if (unary_loop(function, working_dtype(args[0].dtype)) == nullptr) throw unsupported(args[0]);
    return args[0];
  };
  const auto kernel = [=](const Call& call) -> Columns {
    Array& values = call.args[0].parts[0].values;
    const DType dtype = values.dtype();
    const Array in = cast_values(std::move(values), working_dtype(dtype));
    Array out = output_for(in.dtype(), in.size(), {&in});
    unary_loop(function, in.dtype())(in.data(), out.mutable_data(), in.size());
    values = cast_values(std::move(out), dtype);
    return std::move(call.args[0]);
  };
  define_op({"math." + name, rule, kernel});
}

bool is_comparison(Binary function) { return function >= Binary::equal; }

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

void check_same_rows(const Column& a, const Column& b) {
  for (int64_t level = 0; level < a.ragged_rank(); ++level) {
    for (int64_t row = 0; row < a.rows(); ++row) {
      const Dims left = a.splits(level).integers(row);
      const Dims right = b.splits(level).integers(row);
      if (!std::equal(left.begin(), left.end(), right.begin(), right.end())) {
        throw data_error("the operands' rows differ in length along axis {}", level + 1);
      }
    }
  }
}

/// An operand's values, one for each result, or a single one for all of them.
Array flat_operand(DenseColumn column, const Layout& result) {
  if (column.values.size() == 1 && (column.layout.is_repeated() || column.rows() == 1)) {
    return column.values;
  }
  return broadcast_values(column, result);
}

Array compare_strings(const Array& a, const Array& b, int64_t size, bool want_equal) {
  Array out = Array::allocate(DType::boolean, size);
  for (int64_t i = 0; i < size; ++i) {
    const bool equal =
        a.string_at(a.size() == size ? i : 0) == b.string_at(b.size() == size ? i : 0);
    out.mutable_data<bool>()[i] = equal == want_equal;
  }
  return out;
}

Array run_loop(Binary function, Array a, Array b, int64_t size) {
  const DType dtype = a.dtype();
  Array out = output_for(is_comparison(function) ? DType::boolean : dtype, size, {&a, &b});
  // A scalar is spread over one tile, so that one loop serves every way of broadcasting.
  const int64_t tile = std::min<int64_t>(size, 1024);
  const auto stride_of = [&](Array& operand) -> int64_t {
    if (operand.size() == size) return item_size(dtype);
    operand = DenseColumn::repeated(Tensor(operand, {}), tile).unrepeated().values;
    return 0;
  };
  const int64_t a_stride = stride_of(a);
  const int64_t b_stride = stride_of(b);
  const BinaryLoop loop = binary_loop(function, dtype);
  for (int64_t done = 0; done < size; done += tile) {
    loop(a.data() + done * a_stride, b.data() + done * b_stride,
         out.mutable_data() + done * item_size(out.dtype()), std::min(tile, size - done));
  }
  return out;
}

Column combine(Binary function, Column& a, Column& b) {
  if (a.kind == Kind::ragged && b.kind == Kind::ragged) check_same_rows(a, b);
  const DType dtype = a.dtype();
  Layout layout = broadcast_layouts(a.stored().layout, b.stored().layout);
  Array left = flat_operand(std::move(a.parts[0]), layout);
  Array right = flat_operand(std::move(b.parts[0]), layout);
  Array out;
  if (dtype == DType::string) {
    out = compare_strings(left, right, layout.value_count(), function == Binary::equal);
  } else {
    const DType working = loop_dtype(function, dtype);
    out = run_loop(function, cast_values(std::move(left), working),
                   cast_values(std::move(right), working), layout.value_count());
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
  define_op({.name = "math." + name, .rule = rule, .kernel = kernel, .same_dtypes = true});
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
