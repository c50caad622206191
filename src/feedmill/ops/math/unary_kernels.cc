#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/math/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/unary_kernels.cc"
#include <hwy/foreach_target.h>
// clang-format off: the contrib header needs highway.h, which needs foreach_target.h
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <Unary F, class T>
HWY_INLINE T scalar_result(T x) {
  if constexpr (F == Unary::negative && std::is_integral_v<T>) {
    return static_cast<T>(0 - static_cast<std::make_unsigned_t<T>>(x));
  } else if constexpr (F == Unary::negative) {
    return -x;
  } else if constexpr (F == Unary::abs && std::is_integral_v<T>) {
    return x < 0 ? scalar_result<Unary::negative>(x) : x;
  } else if constexpr (F == Unary::abs) {
    return std::abs(x);
  } else if constexpr (F == Unary::logical_not) {
    return x == 0;
  } else if constexpr (F == Unary::floor) {
    return std::floor(x);
  } else if constexpr (F == Unary::ceil) {
    return std::ceil(x);
  } else if constexpr (F == Unary::sqrt) {
    return std::sqrt(x);
  } else if constexpr (F == Unary::exp) {
    return std::exp(x);
  } else if constexpr (F == Unary::log) {
    return std::log(x);
  } else {
    return std::log1p(x);
  }
}

template <Unary F, class T>
void plain_loop(const void* in, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<T*>(out)[i] = scalar_result<F>(static_cast<const T*>(in)[i]);
  }
}

/// The open interval in which Highway's version of a function is right.
template <Unary F, class T>
constexpr std::array<T, 2> trusted_range() {
  constexpr T kExpLimit = sizeof(T) == 4 ? 87 : 700;
  constexpr T kHuge = std::numeric_limits<T>::max() / 4;
  if (F == Unary::exp) return {-kExpLimit, kExpLimit};
  return {F == Unary::log1p ? T{-1} : std::numeric_limits<T>::min(), kHuge};
}

template <Unary F, class D>
HWY_INLINE hn::Vec<D> vector_result(D d, hn::Vec<D> x) {
  if constexpr (F == Unary::exp) {
    return hn::Exp(d, x);
  } else if constexpr (F == Unary::log) {
    return hn::Log(d, x);
  } else {
    return hn::Log1p(d, x);
  }
}

/// One full vector. A lane's result never depends on its neighbours.
template <Unary F, class T>
HWY_INLINE void transcendental_step(const T* in, T* out) {
  const hn::ScalableTag<T> d;
  constexpr auto kRange = trusted_range<F, T>();
  const auto x = hn::LoadU(d, in);
  const auto trusted = hn::And(hn::Gt(x, hn::Set(d, kRange[0])), hn::Lt(x, hn::Set(d, kRange[1])));
  if (HWY_LIKELY(hn::AllTrue(d, trusted))) return hn::StoreU(vector_result<F>(d, x), d, out);
  const auto y = vector_result<F>(d, hn::IfThenElse(trusted, x, hn::Set(d, 1)));
  hn::StoreU(hn::IfThenElse(trusted, y, x), d, out);
  std::array<T, hn::MaxLanes(d)> lanes{};
  hn::StoreU(x, d, lanes.data());
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    const bool inside = lanes[i] > kRange[0] && lanes[i] < kRange[1];
    if (!inside) out[i] = scalar_result<F>(lanes[i]);
  }
}

template <Unary F, class T>
void transcendental_loop(const void* input, void* output, int64_t count) {
  const hn::ScalableTag<T> d;
  const auto* in = static_cast<const T*>(input);
  auto* out = static_cast<T*>(output);
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  int64_t done = 0;
  for (; done + lanes <= count; done += lanes) transcendental_step<F>(in + done, out + done);
  // The tail takes the same code, so that a result does not depend on where a block ends.
  std::array<T, hn::MaxLanes(d)> tail{};
  tail.fill(1);
  std::copy(in + done, in + count, tail.begin());
  transcendental_step<F>(tail.data(), tail.data());
  std::copy_n(tail.begin(), count - done, out + done);
}

template <class T>
UnaryLoop loop_for(Unary function) {
  if (function == Unary::negative) return plain_loop<Unary::negative, T>;
  if constexpr (std::is_signed_v<T>) {
    if (function == Unary::abs) return plain_loop<Unary::abs, T>;
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (function == Unary::floor) return plain_loop<Unary::floor, T>;
    if (function == Unary::ceil) return plain_loop<Unary::ceil, T>;
    if (function == Unary::sqrt) return plain_loop<Unary::sqrt, T>;
    if (function == Unary::exp) return transcendental_loop<Unary::exp, T>;
    if (function == Unary::log) return transcendental_loop<Unary::log, T>;
    if (function == Unary::log1p) return transcendental_loop<Unary::log1p, T>;
  }
  return nullptr;
}

UnaryLoop find_unary(Unary function, DType dtype) {
  if (dtype == DType::boolean && function == Unary::logical_not) {
    return plain_loop<Unary::logical_not, uint8_t>;
  }
  return visit_number<UnaryLoop>(dtype, [&]<class T>(T) { return loop_for<T>(function); });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_unary);

UnaryLoop unary_loop(Unary function, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_unary)(function, dtype);
}

}  // namespace feedmill
#endif
