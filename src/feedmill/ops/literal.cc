#include "feedmill/ops/literal.h"

#include <algorithm>

#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/op.h"

namespace feedmill {
namespace {

/// The first of the integers that `dtype` cannot hold, as text.
std::optional<std::string> first_misfit(const Array& integers, DType dtype) {
  const bool is_signed = is_signed_integer(dtype);
  const uint64_t most = ~uint64_t{0} >> (64 - 8 * item_size(dtype) + (is_signed ? 1 : 0));
  const int64_t least = is_signed ? -static_cast<int64_t>(most) - 1 : 0;
  const auto search = [&]<class T>(T /*type*/) -> std::optional<std::string> {
    const Array wide = cast_values(integers, dtype_of<T>());
    for (const T value : std::span(wide.data<T>(), wide.size())) {
      if (std::cmp_less(value, least) || std::cmp_greater(value, most))
        return std::to_string(value);
    }
    return std::nullopt;
  };
  return is_signed_integer(integers.dtype()) ? search(int64_t{}) : search(uint64_t{});
}

/// Integers widen to floats, and floats to complex numbers. Anything else is in a class of its own.
bool widens(DType from, DType to) {
  const auto tier = [](DType t) {
    return is_integer(t) ? 1 : is_floating(t) ? 2 : is_complex(t) ? 3 : 0;
  };
  return tier(from) > 0 && tier(from) <= tier(to);
}

}  // namespace

Value convert(const Value& value, DType dtype) {
  const Array& values = value.parts()[0].values();
  if (values.dtype() == dtype) return value.with_stored(values);
  if (values.size() == 0) return value.with_stored(Array::zero(dtype).slice(0, 0));
  if (!widens(values.dtype(), dtype)) {
    const bool bare_float = value.is_literal() && is_floating(values.dtype());
    throw type_error("expected {}, but got {}; convert one of them with cast", name_of(dtype),
                     bare_float ? "a float" : name_of(values.dtype()));
  }
  if (is_integer(dtype)) {
    if (const auto misfit = first_misfit(values, dtype)) {
      throw argument_error("{} is out of range for {}", *misfit, name_of(dtype));
    }
  }
  return value.with_stored(cast_values(values, dtype));
}

DType default_dtype(const Value& literal) {
  const Array& values = literal.parts()[0].values();
  if (is_floating(values.dtype())) return DType::float32;
  if (is_integer(values.dtype()) && !first_misfit(values, DType::int32)) return DType::int32;
  return values.dtype();
}

Value settle(const Value& value) {
  return value.is_literal() ? convert(value, default_dtype(value)) : value;
}

Array as_int64(const Array& integers) {
  if (integers.dtype() != DType::uint64) return cast_values(integers, DType::int64);
  return convert(Tensor(integers, {integers.size()}), DType::int64).dense().values();
}

Shape shape_from(const Value& integers) {
  return Shape(integers_of(as_int64(integers.dense().values())));
}

void LiteralDTypes::meet(size_t position, DType dtype) {
  if (!op_.declaration().operand(position).shares_dtype) return;
  if (shared_.value_or(dtype) != dtype) {
    throw type_error("the operands are {} and {}; convert one of them with cast", name_of(*shared_),
                     name_of(dtype));
  }
  shared_ = dtype;
}

void LiteralDTypes::meet(size_t position, const Value& value) {
  if (!value.is_literal()) return meet(position, value.dtype());
  if (op_.declaration().operand(position).shares_dtype && value.parts()[0].size() > 0) {
    widest_literal_ = std::max(widest_literal_, {default_dtype(value)});
  }
}

Value LiteralDTypes::settle(size_t position, const Value& value) const {
  if (!value.is_literal()) return value;
  const Parameter& parameter = op_.declaration().operand(position);
  std::optional<DType> dtype = parameter.literal_dtype;
  if (parameter.shares_dtype) {
    const auto* setting = op_.find<DType>("dtype");
    dtype = shared_ ? shared_ : setting != nullptr ? *setting : widest_literal_;
  }
  return with_context(parameter.name,
                      [&] { return dtype ? convert(value, *dtype) : feedmill::settle(value); });
}

}  // namespace feedmill
