#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/binary_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

template <Binary F, class T>
HWY_INLINE T floored(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    if (F == Binary::floordiv) return std::floor(a / b);
    // In float64, the remainder of two float32s is exact unless their quotient is huge.
    const double quotient = std::trunc(static_cast<double>(a) / b);
    const bool is_exact = sizeof(T) == 4 && std::abs(quotient) < 0x1p28 && std::abs(b) < INFINITY;
    const T remainder =
        is_exact ? std::copysign(static_cast<T>(a - quotient * b), a) : std::fmod(a, b);
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
  } else {
    if (b == 0) throw data_error("{} is divided by zero", a);
    if constexpr (sizeof(T) == 8) {  // Dividing 32 bits is quicker.
      if ((static_cast<uint64_t>(a | b) >> 32) == 0)
        return floored<F>(static_cast<uint32_t>(a), static_cast<uint32_t>(b));
    }
    if constexpr (std::is_signed_v<T>) {
      if (b == -1) return F == Binary::floordiv ? static_cast<T>(0 - Wrapping<T>(a)) : 0;
      if (a % b != 0 && (a < 0) != (b < 0)) return F == Binary::floordiv ? a / b - 1 : a % b + b;
    }
    return F == Binary::floordiv ? a / b : a % b;
  }
}

template <class T>
HWY_INLINE T power(T base, T exponent) {
  if constexpr (std::is_integral_v<T>) {
    if (std::cmp_less(exponent, 0)) {
      throw data_error("an integer cannot be raised to the negative power {}", exponent);
    }
    uint64_t result = 1;
    uint64_t square = Wrapping<T>(base);
    do {  // Three bits at a time, so that small exponents take no branch.
#pragma GCC unroll 3
      for (int bit = 0; bit < 3; ++bit, exponent >>= 1, square *= square)
        result *= 1 + (square - 1) * (exponent & 1);
    } while (exponent != 0);
    return static_cast<T>(result);
  } else {
    return std::pow(base, exponent);
  }
}

template <Binary F, class T>
HWY_INLINE auto result_of(T a, T b) {
  if constexpr (F == Binary::add) {
    return static_cast<T>(a + b);
  } else if constexpr (F == Binary::subtract) {
    return static_cast<T>(a - b);
  } else if constexpr (F == Binary::multiply) {
    return wrapping_product(a, b);
  } else if constexpr (F == Binary::squared_difference && kIsComplex<T>) {
    return T{std::norm(a - b)};
  } else if constexpr (F == Binary::squared_difference) {
    return wrapping_product<T>(a - b, a - b);
  } else if constexpr (F == Binary::divide_no_nan) {
    const T quotient = a / b;
    return b == T{} ? T{} : quotient;
  } else if constexpr (F == Binary::divide && std::is_integral_v<T>) {
    return b == 0 || b == T(-1) ? floored<Binary::floordiv>(a, b) : static_cast<T>(a / b);
  } else if constexpr (F == Binary::divide) {
    return a / b;
  } else if constexpr (F == Binary::floordiv || F == Binary::floormod) {
    return floored<F>(a, b);
  } else if constexpr (F == Binary::pow) {
    return power(a, b);
  } else if constexpr (F == Binary::minimum) {
    return is_nan(a) ? a : (a < b ? a : b);  // NaN on either side wins.
  } else if constexpr (F == Binary::maximum) {
    return is_nan(a) ? a : (a > b ? a : b);
  } else if constexpr (F == Binary::equal) {
    return a == b;
  } else if constexpr (F == Binary::not_equal) {
    return a != b;
  } else if constexpr (F == Binary::less) {
    return a < b;
  } else {
    return a <= b;
  }
}

template <Binary F, class T>
void loop(const void* a, const void* b, void* out, int64_t count) {
  using Result = decltype(result_of<F>(T{}, T{}));
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; ++i) {
    static_cast<Result*>(out)[i] =
        result_of<F>(static_cast<const T*>(a)[i], static_cast<const T*>(b)[i]);
  }
}

/// As exp(b log |a|) in float64, which has vector code and bits to spare.
inline void float_power(const void* bases, const void* exponents, void* output, int64_t count) {
  constexpr int64_t kChunk = 256;
  std::array<double, kChunk> powers;
  const UnaryLoop log = unary_loop(Transcendental::log, DType::float64).run;
  const UnaryLoop exp = unary_loop(Transcendental::exp, DType::float64).run;
  for (int64_t done = 0; done < count; done += kChunk) {
    const int64_t size = std::min(kChunk, count - done);
    const float* a = static_cast<const float*>(bases) + done;
    const float* b = static_cast<const float*>(exponents) + done;
    for (int64_t i = 0; i < size; ++i) powers[i] = a[i] == 0 ? 1 : std::abs(a[i]);
    log(powers.data(), powers.data(), size);
    for (int64_t i = 0; i < size; ++i) powers[i] *= b[i];
    exp(powers.data(), powers.data(), size);
    int unusual = 0;
    for (int64_t i = 0; i < size; ++i)
      unusual |= static_cast<int>(a[i] <= 0) | static_cast<int>(is_nan(powers[i]));
    for (int64_t i = 0; unusual != 0 && i < size; ++i) {
      if (a[i] < 0 && std::abs(b[i]) < 0x1p24F && b[i] == std::floor(b[i]) && !is_nan(powers[i])) {
        powers[i] *= 1 - 2 * (static_cast<int>(b[i]) & 1);
      } else if (a[i] <= 0 || is_nan(powers[i])) {
        powers[i] = std::pow(a[i], b[i]);
      }
    }
    std::copy_n(powers.begin(), size, static_cast<float*>(output) + done);
  }
}

template <class T, Binary... Functions>
BinaryLoop one_of(Binary function) {
  BinaryLoop found = nullptr;
  ((function == Functions ? void(found = loop<Functions, T>) : void()), ...);
  return found;
}

template <class T>
BinaryLoop loop_for(Binary function) {
  using enum Binary;
  if (auto found =
          one_of<Wrapping<T>, add, subtract, multiply, squared_difference, equal, not_equal>(
              function)) {
    return found;
  }
  if (function == divide) return loop<divide, T>;
  if (function == pow && std::is_same_v<T, float>) return float_power;
  if constexpr (!std::is_integral_v<T>) {
    if (function == divide_no_nan) return loop<divide_no_nan, T>;
  }
  if constexpr (kIsComplex<T>) {
    return one_of<T, pow>(function);
  } else {
    return one_of<T, floordiv, floormod, pow, minimum, maximum, less, less_equal>(function);
  }
}

BinaryLoop find_binary(Binary function, DType dtype) {
  if (dtype == DType::boolean) {
    if (function == Binary::logical_and) return loop<Binary::minimum, uint8_t>;
    if (function == Binary::logical_or) return loop<Binary::maximum, uint8_t>;
    if (function == Binary::logical_xor) return loop<Binary::not_equal, uint8_t>;
    return one_of<uint8_t, Binary::equal, Binary::not_equal>(function);
  }
  return visit_number<BinaryLoop>(dtype, [&]<class T>(T) { return loop_for<T>(function); });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_binary);

BinaryLoop binary_loop(Binary function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_binary)(function, dtype);
}

}  // namespace feedmill
#endif
