#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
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

template <Transcendental F, class D>
HWY_INLINE hn::Vec<D> vector_result(D d, hn::Vec<D> x) {
  const auto one = hn::Set(d, 1);
  if constexpr (F == exp) return hn::Exp(d, x);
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
  if constexpr (F == tanh) return hn::Tanh(d, x);
  if constexpr (F == asinh) return hn::Asinh(d, x);
  if constexpr (F == acosh) return hn::Acosh(d, x);
  if constexpr (F == atanh) return hn::Atanh(d, x);
  if constexpr (F == cosh) {
    const auto e = hn::Exp(d, hn::Abs(x));
    return hn::Mul(hn::Add(e, hn::Div(one, e)), hn::Set(d, 0.5));
  }
  if constexpr (F == sigmoid || F == softplus) {
    const auto e = hn::Exp(d, hn::Neg(hn::Abs(x)));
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

/// One full vector. A lane's result never depends on its neighbours.
template <Transcendental F, class T>
HWY_INLINE void step(const T* in, T* out) {
  const hn::ScalableTag<T> d;
  constexpr auto kRange = trusted_range<F, T>();
  const auto x = hn::LoadU(d, in);
  const auto trusted = hn::And(hn::Gt(x, hn::Set(d, kRange[0])), hn::Lt(x, hn::Set(d, kRange[1])));
  hn::StoreU(vector_result<F>(d, hn::IfThenElse(trusted, x, hn::Set(d, F == acosh ? 2 : 0.5))), d,
             out);
  if (HWY_LIKELY(hn::AllTrue(d, trusted))) return;
  std::array<T, hn::MaxLanes(d)> lanes{};
  hn::StoreU(x, d, lanes.data());
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    if (!(lanes[i] > kRange[0] && lanes[i] < kRange[1])) out[i] = scalar_result<F>(lanes[i]);
  }
}

template <Transcendental F, class T>
void loop(const void* input, void* output, int64_t count) {
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  if constexpr (kIsComplex<T>) {
    std::transform(in, in + count, out, scalar_result<F, T>);
  } else {
    const hn::ScalableTag<T> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    int64_t done = 0;
    for (; done + lanes <= count; done += lanes) step<F>(in + done, out + done);
    if (done == count) return;
    // The tail takes the same code, so that a result does not depend on where a block ends.
    std::array<T, hn::MaxLanes(d)> tail{};
    tail.fill(in[done]);
    std::copy(in + done, in + count, tail.begin());
    loop<F, T>(tail.data(), tail.data(), lanes);
    std::copy_n(tail.begin(), count - done, out + done);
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
