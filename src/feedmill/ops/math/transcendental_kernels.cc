// Each vector's work is one long chain, and g++ interleaves two such only with this.
#ifndef __clang__
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/transcendental_kernels.cc"
#include <hwy/foreach_target.h>
// clang-format off: the contrib header needs highway.h, which needs foreach_target.h
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using enum Transcendental;

template <Transcendental F, class T>
T scalar_result(T x) {
  if constexpr (F == exp) return std::exp(x);
  if constexpr (F == log) return std::log(x);
  if constexpr (F == sin) return std::sin(x);
  if constexpr (F == cos) return std::cos(x);
  if constexpr (F == tan) return std::tan(x);
  if constexpr (F == asin) return std::asin(x);
  if constexpr (F == acos) return std::acos(x);
  if constexpr (F == atan) return std::atan(x);
  if constexpr (F == sinh) return std::sinh(x);
  if constexpr (F == cosh) return std::cosh(x);
  if constexpr (F == tanh) return std::tanh(x);
  if constexpr (F == asinh) return std::asinh(x);
  if constexpr (F == acosh) return std::acosh(x);
  if constexpr (F == atanh) return std::atanh(x);
  if constexpr (!kIsComplex<T>) {
    if constexpr (F == expm1) return std::expm1(x);
    if constexpr (F == log1p) return std::log1p(x);
    if constexpr (F == sigmoid) return std::exp(std::min(x, T{})) / (1 + std::exp(-std::abs(x)));
    if constexpr (F == softplus) return std::max(x, T{}) + std::log1p(std::exp(-std::abs(x)));
  } else {
    const T one = 1;  // The first forms keep the digits of a small x.
    if constexpr (F == expm1)
      return std::abs(x) < 1 ? (one + one) * std::exp(x / (one + one)) * std::sinh(x / (one + one))
                             : std::exp(x) - one;
    if constexpr (F == log1p)
      return std::abs(x) < 0.5 ? (one + one) * std::atanh(x / (x + one + one)) : std::log(one + x);
    if constexpr (F == sigmoid) return one / (one + std::exp(-x));
  }
}

/// `exp(x)` as `scale * (1 + rest)`, for float32 between -87 and 87. Highway's takes twice as long,
/// for the sake of a range that is not needed here.
template <class D>
struct SplitExp {
  HWY_INLINE SplitExp(D d, hn::Vec<D> x) {
    // Adding this rounds to a whole number, whose last bits are then the exponent of the scale.
    const auto rounder = hn::Set(d, 0x1.8p23F + 127);
    const auto biased = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), rounder);
    const auto halvings = hn::Sub(rounder, biased);
    constexpr float kHighLn2 = 0x1.62e4p-1F;  // So short that its products are exact.
    x = hn::MulAdd(halvings, hn::Set(d, kHighLn2), x);
    x = hn::MulAdd(halvings, hn::Set(d, static_cast<float>(std::numbers::ln2 - kHighLn2)), x);
    auto series = hn::Set(d, 1.0F / 5040);
#pragma GCC unroll 5
    for (const float factorial : {720.0F, 120.0F, 24.0F, 6.0F, 2.0F})
      series = hn::MulAdd(series, x, hn::Set(d, 1 / factorial));
    rest = hn::MulAdd(series, hn::Mul(x, x), x);
    scale = hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<D>(), biased)));
  }

  hn::Vec<D> scale;
  hn::Vec<D> rest;
};

template <class D>
HWY_INLINE hn::Vec<D> vector_exp(D d, hn::Vec<D> x) {
  if constexpr (sizeof(hn::TFromD<D>) == 4) {
    const SplitExp<D> parts(d, x);
    return hn::MulAdd(parts.rest, parts.scale, parts.scale);
  } else {
    return hn::Exp(d, x);
  }
}

template <class D>
HWY_INLINE hn::Vec<D> vector_tanh(D d, hn::Vec<D> x) {
  if constexpr (sizeof(hn::TFromD<D>) == 4) {
    const auto size = hn::Min(hn::Abs(x), hn::Set(d, 10));  // From there on, the result is 1.
    const SplitExp<D> parts(d, hn::Add(size, size));
    const auto less_one = hn::MulAdd(parts.rest, parts.scale, hn::Sub(parts.scale, hn::Set(d, 1)));
    return hn::CopySignToAbs(hn::Div(less_one, hn::Add(less_one, hn::Set(d, 2))), x);
  } else {
    return hn::Tanh(d, x);
  }
}

template <Transcendental F, class D>
HWY_INLINE hn::Vec<D> vector_result(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1);
  if constexpr (F == exp) return vector_exp(d, x);
  if constexpr (F == expm1) return hn::Expm1(d, x);
  if constexpr (F == log) return hn::Log(d, x);
  if constexpr (F == log1p) return hn::Log1p(d, x);
  if constexpr (F == sin) return hn::Sin(d, x);
  if constexpr (F == cos) return hn::Cos(d, x);
  if constexpr (F == tan) return hn::Div(hn::Sin(d, x), hn::Cos(d, x));
  if constexpr (F == asin) return hn::Asin(d, x);
  if constexpr (F == acos) return hn::Acos(d, x);
  if constexpr (F == atan) return hn::Atan(d, x);
  if constexpr (F == sinh) return hn::Sinh(d, x);
  if constexpr (F == tanh) return vector_tanh(d, x);
  if constexpr (F == asinh) return hn::Asinh(d, x);
  if constexpr (F == acosh) return hn::Acosh(d, x);
  if constexpr (F == atanh) return hn::Atanh(d, x);
  if constexpr (F == cosh) {
    const auto e = vector_exp(d, hn::Abs(x));
    return hn::Mul(hn::Add(e, hn::Div(one, e)), hn::Set(d, 0.5));
  }
  if constexpr (F == sigmoid || F == softplus) {
    const auto e = vector_exp(d, hn::Neg(hn::Abs(x)));
    if (F == softplus) return hn::Add(hn::Max(x, hn::Zero(d)), hn::Log1p(d, e));
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(d)), e, one), hn::Add(one, e));
  }
}

/// The open interval in which the vector version of a function is right.
template <Transcendental F, class T>
constexpr std::array<T, 2> trusted_range() {
  constexpr T kHuge = std::numeric_limits<T>::max() / 4;
  if (F == log) return {std::numeric_limits<T>::min(), kHuge};
  if (F == log1p || F == acosh) return {F == log1p ? T{-1} : T{1}, kHuge};
  const T limit = F == asin || F == acos || F == atanh   ? 1
                  : F == sin || F == cos || F == tan     ? 39000
                  : F == atan || F == asinh || F == tanh ? kHuge
                  : sizeof(T) == 4                       ? 87
                                                         : 700;
  return {-limit, limit};
}

template <Transcendental F, class D>
HWY_INLINE auto are_trusted(D d, hn::Vec<D> x) {
  constexpr auto kRange = trusted_range<F, hn::TFromD<D>>();
  if constexpr (kRange[0] == -kRange[1]) return hn::Lt(hn::Abs(x), hn::Set(d, kRange[1]));
  return hn::And(hn::Gt(x, hn::Set(d, kRange[0])), hn::Lt(x, hn::Set(d, kRange[1])));
}

/// Takes two vectors at a time, for as long as all their values are trusted. Returns how many
/// values that were.
template <Transcendental F, class T>
HWY_NOINLINE int64_t run_on_trusted(const T* in, T* out, int64_t count) {
  constexpr int64_t kPrefetchDistance = 2048 / sizeof(T);
  const hn::ScalableTag<T> d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t done = 0;
  for (; done + 2 * lanes <= count; done += 2 * lanes) {
    const auto x = hn::LoadU(d, in + done);
    const auto y = hn::LoadU(d, in + done + lanes);
    if (!hn::AllTrue(d, hn::And(are_trusted<F>(d, x), are_trusted<F>(d, y)))) break;
    __builtin_prefetch(in + done + kPrefetchDistance);
    const auto first = vector_result<F>(d, x);
    const auto second = vector_result<F>(d, y);
    hn::StoreU(first, d, out + done);
    hn::StoreU(second, d, out + done + lanes);
  }
  return done;
}

/// A result depends neither on the value's neighbours nor on where a block ends.
template <Transcendental F, class T>
void loop(const void* input, void* output, int64_t count) {
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  if constexpr (kIsComplex<T>) {
    std::transform(in, in + count, out, scalar_result<F, T>);
  } else {
    constexpr auto kRange = trusted_range<F, T>();
    constexpr T kStandIn = F == acosh ? 2 : 0.5;
    const auto is_trusted = [=](T x) { return x > kRange[0] && x < kRange[1]; };
    std::array<T, 2 * hn::MaxLanes(hn::ScalableTag<T>())> some;
    for (int64_t done = 0;
         (done += run_on_trusted<F>(in + done, out + done, count - done)) < count;) {
      const int64_t size = std::min(count - done, std::ssize(some));
      some.fill(kStandIn);
      for (int64_t i = 0; i < size; ++i)
        some[i] = is_trusted(in[done + i]) ? in[done + i] : kStandIn;
      run_on_trusted<F>(some.data(), some.data(), std::ssize(some));
      for (int64_t i = 0; i < size; ++i, ++done)
        out[done] = is_trusted(in[done]) ? some[i] : scalar_result<F>(in[done]);
    }
  }
}

template <class T, Transcendental... Functions>
UnaryLoop one_of(Transcendental function) {
  UnaryLoop found = nullptr;
  ((function == Functions ? void(found = loop<Functions, T>) : void()), ...);
  return found;
}

UnaryLoop find_transcendental(Transcendental function, DType dtype) {
  return visit_among<UnaryLoop, float, double, std::complex<float>, std::complex<double>>(
      dtype, [&]<class T>(T) {
        if constexpr (!kIsComplex<T>) {
          if (function == softplus) return one_of<T, softplus>(function);
        }
        return one_of<T, exp, expm1, log, log1p, sigmoid, sin, cos, tan, asin, acos, atan, sinh,
                      cosh, tanh, asinh, acosh, atanh>(function);
      });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_transcendental);
TypedLoop unary_loop(Transcendental function, DType dtype) {
  return {HWY_DYNAMIC_DISPATCH(find_transcendental)(function, dtype), dtype};
}

}  // namespace feedmill
#endif
