#include <cmath>
#include <utility>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/unary_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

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
  } else if constexpr (F == Unary::floor) {
    return std::floor(x);
  } else if constexpr (F == Unary::ceil) {
    return std::ceil(x);
  } else if constexpr (F == Unary::round) {
    return std::nearbyint(x);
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
  TypedLoop found = one_of<T, negative, abs, sign, square, imag>(function);
  const auto add = [&](const TypedLoop& other) {
    if (other.run != nullptr) found = other;
  };
  if constexpr (!std::is_integral_v<T>) add(one_of<T, reciprocal, sqrt, rsqrt>(function));
  if constexpr (std::is_floating_point_v<T>)
    add(one_of<T, floor, ceil, round, is_nan, is_inf, is_finite>(function));
  if constexpr (kIsComplex<T>) add(one_of<T, real, conj>(function));
  return found;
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
