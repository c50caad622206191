#include <cmath>
#include <utility>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/math/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/unary_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
HWY_INLINE T negated(T x) {
  return static_cast<T>(-static_cast<Wrapping<T>>(x));
}

template <Unary F, class T>
HWY_INLINE auto result_of(T x) {
  if constexpr (F == Unary::negative) {
    return negated(x);
  } else if constexpr (F == Unary::abs && std::is_integral_v<T>) {
    return std::cmp_less(x, 0) ? negated(x) : x;
  } else if constexpr (F == Unary::abs) {
    return std::abs(x);
  } else if constexpr (F == Unary::sign && kIsComplex<T>) {
    return x == T{} ? x : x / std::abs(x);
  } else if constexpr (F == Unary::sign) {
    return x > 0 ? T{1} : x != 0 && !is_nan(x) ? static_cast<T>(-1) : x;
  } else if constexpr (F == Unary::square) {
    return wrapping_product(x, x);
  } else if constexpr (F == Unary::reciprocal) {
    return T{1} / x;
  } else if constexpr (F == Unary::logical_not) {
    return x == 0;
  } else if constexpr (F == Unary::sqrt) {
    return std::sqrt(x);
  } else if constexpr (F == Unary::rsqrt) {
    return T{1} / std::sqrt(x);
  } else if constexpr (F == Unary::imag && !kIsComplex<T>) {
    return T{};
  } else if constexpr (F == Unary::is_nan) {
    return is_nan(x);
  } else if constexpr (F == Unary::is_inf) {
    return std::abs(x) == INFINITY;
  } else if constexpr (F == Unary::is_finite) {
    return std::abs(x) < INFINITY;
  } else if constexpr (!kIsComplex<T>) {
    return x;  // The real part, the conjugate, or an integer rounded.
  } else if constexpr (F == Unary::conj) {
    return std::conj(x);
  } else {
    return F == Unary::real ? x.real() : x.imag();
  }
}

template <Unary F, class T>
void loop(const void* in, void* out, int64_t count) {
  using Result = decltype(result_of<F>(T{}));
  for (int64_t i = 0; i < count; ++i)
    static_cast<Result*>(out)[i] = result_of<F>(static_cast<const T*>(in)[i]);
}

/// g++ vectorizes no rounding unless it may change which exceptions are raised.
template <Unary F, class T>
void rounding_loop(const void* input, void* output, int64_t count) {
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t i = 0;
  for (; lanes > 1 && i + lanes <= count; i += lanes) {
    const auto x = hn::LoadU(d, in + i);
    hn::StoreU(F == Unary::floor  ? hn::Floor(x)
               : F == Unary::ceil ? hn::Ceil(x)
                                  : hn::Round(x),
               d, out + i);
  }
  for (; i < count; ++i)
    out[i] = F == Unary::floor  ? std::floor(in[i])
             : F == Unary::ceil ? std::ceil(in[i])
                                : std::nearbyint(in[i]);
}

template <class T, Unary... Functions>
TypedLoop one_of(Unary function) {
  TypedLoop found;
  ((function == Functions ? void(found = TypedLoop{loop<Functions, T>,
                                                   dtype_of<decltype(result_of<Functions>(T{}))>()})
                          : void()),
   ...);
  return found;
}

template <class T>
TypedLoop loop_for(Unary function) {
  using enum Unary;
  if constexpr (std::is_floating_point_v<T>) {
    if (function == floor) return {rounding_loop<floor, T>, dtype_of<T>()};
    if (function == ceil) return {rounding_loop<ceil, T>, dtype_of<T>()};
    if (function == round) return {rounding_loop<round, T>, dtype_of<T>()};
    if (function >= is_nan) return one_of<T, is_nan, is_inf, is_finite>(function);
  }
  if constexpr (std::is_integral_v<T>) {
    if (function == floor || function == ceil || function == round) function = real;
  } else if (const TypedLoop found = one_of<T, reciprocal, sqrt, rsqrt>(function);
             found.run != nullptr) {
    return found;
  }
  return one_of<T, negative, abs, sign, square, real, imag, conj>(function);
}

TypedLoop find_unary(Unary function, DType dtype) {
  if (dtype == DType::boolean) return one_of<uint8_t, Unary::logical_not>(function);
  return visit_number<TypedLoop>(dtype, [&]<class T>(T) { return loop_for<T>(function); });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_unary);
TypedLoop unary_loop(Unary function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_unary)(function, dtype);
}

}  // namespace feedmill
#endif
