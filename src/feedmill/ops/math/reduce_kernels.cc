#include "feedmill/ops/math/reduce_kernels.h"

#include <algorithm>
#include <array>
#include <limits>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/math/reduce_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

template <Reduction R, class T>
struct Reducer {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double,
                                  std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>>;
  using Result = std::conditional_t<R >= Reduction::min || kIsComplex<T>, T, Wide>;

  static HWY_INLINE Result neutral() {
    using Limits = std::numeric_limits<T>;
    if constexpr (R == Reduction::min)
      return Limits::has_infinity ? Limits::infinity() : Limits::max();
    if constexpr (R == Reduction::max)
      return Limits::has_infinity ? -Limits::infinity() : Limits::min();
    return R == Reduction::sum ? 0 : 1;
  }

  static HWY_INLINE Result combine(Result a, Result b) {
    if constexpr (R == Reduction::sum) {
      return static_cast<Result>(Wrapping<Result>(a) + Wrapping<Result>(b));
    } else if constexpr (R == Reduction::prod) {
      return wrapping_product(a, b);
    } else {
      const Result best = R == Reduction::min ? (a < b ? a : b) : (a > b ? a : b);
      return is_nan(a) ? a : best;
    }
  }

  static void clear(void* out, int64_t count) {
    std::fill_n(static_cast<Result*>(out), count, neutral());
  }

  /// A minimum or maximum may see a value twice, so short runs of bytes need no scalar tail.
  static constexpr int64_t kOverlap = R >= Reduction::min && sizeof(T) == 1 ? 16 : 0;

  static HWY_INLINE void fold_overlapping(const T* HWY_RESTRICT from, Result* HWY_RESTRICT to) {
#pragma GCC unroll 1
    for (int64_t i = 0; i < kOverlap; ++i) to[i] = combine(to[i], from[i]);
  }

  /// The compiler may reorder integers itself. Floats go to a fixed number of lanes.
  static HWY_INLINE Result reduced(const T* in, int64_t count) {
    Result result = neutral();
    int64_t i = 0;
    if constexpr (std::is_floating_point_v<T>) {
      constexpr int64_t kLanes = 8;
      std::array<Result, kLanes> lanes;
      lanes.fill(result);
      for (; i + kLanes <= count; i += kLanes) {
#pragma GCC unroll 1
        for (int64_t lane = 0; lane < kLanes; ++lane)
          lanes[lane] = combine(lanes[lane], in[i + lane]);
      }
      if (i > 0) {
        for (int64_t lane = 0; lane < 4; ++lane)
          lanes[lane] = combine(lanes[lane], lanes[lane + 4]);
        result = combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]));
      }
    }
    if constexpr (kOverlap > 0) {
      if (count >= kOverlap) {
        std::array<Result, kOverlap> lanes;
        std::copy_n(in + count - kOverlap, kOverlap, lanes.begin());
        for (; i + kOverlap < count; i += kOverlap) fold_overlapping(in + i, lanes.data());
#pragma GCC unroll 1
        for (const Result lane : lanes) result = combine(result, lane);
        return result;
      }
    }
    for (; i < count; ++i) result = combine(result, in[i]);
    return result;
  }

  static void collapse(const void* in, const Axis& runs, int64_t begin, int64_t end, void* out) {
    for (int64_t run = begin; run < end; ++run) {
      static_cast<Result*>(out)[run] =
          reduced(static_cast<const T*>(in) + runs.begin(run), runs.count(run));
    }
  }

  static void fold(const void* input, const Axis& runs, int64_t begin, int64_t end,
                   const int64_t* places, void* output) {
    const auto* in = static_cast<const T*>(input);
    auto* out = static_cast<Result*>(output);
    if (runs.size() == 1) {
      for (int64_t i = begin; i < end; ++i) {
        if (places[i] >= 0) out[places[i]] = combine(out[places[i]], in[i]);
      }
      return;
    }
    for (int64_t run = begin; run < end; ++run) {
      if (places[run] < 0) continue;
      const T* HWY_RESTRICT from = in + runs.begin(run);
      Result* HWY_RESTRICT to = out + places[run];
      const int64_t count = runs.count(run);
      int64_t i = 0;
      if (kOverlap > 0 && count < 4 * kOverlap) {  // Too short for the vectors of the loop below.
        for (; i + kOverlap <= count; i += kOverlap) fold_overlapping(from + i, to + i);
      }
      for (; i < count; ++i) to[i] = combine(to[i], from[i]);
    }
  }

  static ReduceLoops loops() { return {dtype_of<Result>(), clear, collapse, fold}; }
};

ReduceLoops find_reduce(Reduction reduction, DType dtype) {
  return visit_among<ReduceLoops, uint8_t, int32_t, int64_t, uint64_t, float, double,
                     std::complex<double>>(dtype, [&]<class T>(T) {
    if constexpr (!kIsComplex<T>) {
      if (reduction == Reduction::min) return Reducer<Reduction::min, T>::loops();
      if (reduction == Reduction::max) return Reducer<Reduction::max, T>::loops();
    }
    return reduction == Reduction::sum ? Reducer<Reduction::sum, T>::loops()
                                       : Reducer<Reduction::prod, T>::loops();
  });
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(find_reduce);
ReduceLoops reduce_loops(Reduction reduction, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(find_reduce)(reduction, dtype);
}

}  // namespace feedmill
#endif
