#include <bit>
#include <limits>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/cast_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

template <class To, class From>
HWY_INLINE To cast_one(From x) {
  if constexpr (std::is_same_v<From, BFloat16>) {
    return std::bit_cast<float>(static_cast<uint32_t>(x) << 16);
  } else if constexpr (std::is_same_v<To, BFloat16>) {
    const auto bits = std::bit_cast<uint32_t>(x);
    const uint32_t nearest_even = bits + 0x7fff + ((bits >> 16) & 1);
    return static_cast<BFloat16>((is_nan(x) ? bits | 0x400000 : nearest_even) >> 16);
  } else if constexpr (std::is_same_v<To, bool>) {
    return x != From{};
  } else if constexpr (kIsComplex<From> && !kIsComplex<To>) {
    return cast_one<To>(x.real());
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    // C++ leaves this undefined out of range. Saturate, and make NaN 0.
    using Limits = std::numeric_limits<To>;
    if (x >= static_cast<From>(Limits::max())) return Limits::max();
    if (x <= static_cast<From>(Limits::min())) return Limits::min();
    return is_nan(x) ? 0 : static_cast<To>(x);
  } else {
    return static_cast<To>(x);
  }
}

template <class From, class To>
void cast_all(const void* in, void* out, int64_t count) {
  HWY_UNROLL(4)
  for (int64_t i = 0; i < count; ++i) {
    static_cast<To*>(out)[i] = cast_one<To>(static_cast<const From*>(in)[i]);
  }
}

template <class From, class To>
void cast_float16(const void* in, void* out, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    static_cast<To*>(out)[i] = static_cast<To>(static_cast<const From*>(in)[i]);
  }
}

template <class From>
UnaryLoop cast_from(DType to) {
  if (to == DType::boolean) return cast_all<Wrapping<From>, bool>;
  return visit_number<UnaryLoop>(to, []<class To>(To) -> UnaryLoop {
    // Between integers, only the sign of one that is widened matters.
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
      return cast_all<std::conditional_t<sizeof(From) < sizeof(To), From, Wrapping<From>>,
                      Wrapping<To>>;
    } else {
      return cast_all<From, To>;
    }
  });
}

UnaryLoop find_cast(DType from, DType to) {
  if (from == DType::float32 && to == DType::float16) return cast_float16<float, _Float16>;
  if (from == DType::float16 && to == DType::float32) return cast_float16<_Float16, float>;
  if (from == DType::float32 && to == DType::bfloat16) return cast_all<float, BFloat16>;
  if (from == DType::bfloat16 && to == DType::float32) return cast_all<BFloat16, float>;
  if (from == DType::boolean) return cast_from<uint8_t>(to);
  return visit_number<UnaryLoop>(from, [&]<class From>(From) { return cast_from<From>(to); });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_cast);

UnaryLoop cast_loop(DType from, DType to) { return HWY_DYNAMIC_DISPATCH(find_cast)(from, to); }

}  // namespace feedmill
#endif
