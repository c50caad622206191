#pragma once

#include <complex>
#include <cstdint>

#include "feedmill/tensor/dtype.h"

// Element-wise loops over flat values, in the best vector code that this CPU runs. The output may
// be an input of the same item size. Each lookup gives null for a dtype that has no such loop.

namespace feedmill {

using UnaryLoop = void (*)(const void* in, void* out, int64_t count);
using BinaryLoop = void (*)(const void* a, const void* b, void* out, int64_t count);

enum class Unary : uint8_t { negative, abs, logical_not, floor, ceil, sqrt, exp, log, log1p };

enum class Binary : uint8_t {
  add,
  subtract,
  multiply,
  divide,  ///< Toward zero, for integers.
  floordiv,
  floormod,
  pow,
  minimum,
  maximum,
  logical_and,
  logical_or,
  equal,
  not_equal,
  less,
  less_equal,
};

UnaryLoop unary_loop(Unary function, DType dtype);
BinaryLoop binary_loop(Binary function, DType dtype);
/// The 16-bit floats convert only to and from float32.
UnaryLoop cast_loop(DType from, DType to);

/// `visitor(T{})` for the C++ type of a number that the CPU computes with; else `Result{}`.
template <class Result, class Visitor>
Result visit_number(DType dtype, const Visitor& visitor) {
  const auto any_of = [&]<class... T>(T... /*types*/) {
    Result result{};
    ((dtype == dtype_of<T>() ? void(result = visitor(T{})) : void()), ...);
    return result;
  };
  return any_of(int8_t{}, int16_t{}, int32_t{}, int64_t{}, uint8_t{}, uint16_t{}, uint32_t{},
                uint64_t{}, float{}, double{}, std::complex<float>{}, std::complex<double>{});
}

template <class T>
constexpr bool is_nan(T x) {
  if constexpr (std::is_floating_point_v<T>) return __builtin_isnan(x);
  return false;
}

template <class T>
inline constexpr bool kIsComplex = is_complex(dtype_of<T>());

}  // namespace feedmill
