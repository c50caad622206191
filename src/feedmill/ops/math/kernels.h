#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

#include "feedmill/tensor/dtype.h"

// Element-wise loops over flat values, in the best vector code that this CPU runs. The output may
// be an input of the same item size. Each lookup gives null for a dtype that has no such loop.
namespace feedmill {

using UnaryLoop = void (*)(const void* in, void* out, int64_t count);
using BinaryLoop = void (*)(const void* a, const void* b, void* out, int64_t count);

enum class Unary : uint8_t {
  negative,
  abs,
  sign,
  square,
  reciprocal,
  logical_not,
  floor,
  ceil,
  round,
  sqrt,
  rsqrt,
  real,
  imag,
  conj,
  is_nan,
  is_inf,
  is_finite
};

enum class Transcendental : uint8_t {
  exp,
  expm1,
  log,
  log1p,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  sigmoid,
  softplus
};

enum class Binary : uint8_t {
  add,
  subtract,
  multiply,
  divide,  ///< Toward zero, for integers.
  divide_no_nan,
  squared_difference,
  floordiv,
  floormod,
  pow,
  minimum,
  maximum,
  logical_and,
  logical_or,
  logical_xor,
  equal,
  not_equal,
  less,
  less_equal,
};

constexpr bool is_comparison(Binary function) { return function >= Binary::equal; }

/// The 16-bit floats compute as float32.
constexpr DType working_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

struct TypedLoop {
  UnaryLoop run = nullptr;
  DType result = DType::boolean;
};

TypedLoop unary_loop(Unary function, DType dtype);
TypedLoop unary_loop(Transcendental function, DType dtype);
BinaryLoop binary_loop(Binary function, DType dtype);
/// The 16-bit floats convert only to and from float32.
UnaryLoop cast_loop(DType from, DType to);

/// `visitor(T{})` for the one of `Types` that has the dtype; else `Result{}`.
template <class Result, class... Types, class Visitor>
Result visit_among(DType dtype, const Visitor& visitor) {
  Result result{};
  ((dtype == dtype_of<Types>() ? void(result = visitor(Types{})) : void()), ...);
  return result;
}

/// `visit_among` the numbers that the CPU computes with.
template <class Result, class Visitor>
Result visit_number(DType dtype, const Visitor& visitor) {
  return visit_among<Result, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t,
                     uint64_t, float, double, std::complex<float>, std::complex<double>>(dtype,
                                                                                         visitor);
}

template <class T>
constexpr bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x);
  return false;
}

template <class T>
inline constexpr bool kIsComplex = is_complex(dtype_of<T>());

/// Integers compute as unsigned ones, which wrap around, and which signed ones can share.
template <class T>
using Wrapping =
    std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// Narrow integers would be promoted to int, where a product can overflow.
template <class T>
constexpr T wrapping_product(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    using Wide = std::common_type_t<Wrapping<T>, unsigned>;
    return static_cast<T>(Wide{Wrapping<T>(a)} * Wrapping<T>(b));
  } else {
    return a * b;
  }
}

}  // namespace feedmill
