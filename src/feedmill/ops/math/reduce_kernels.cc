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

namespace hn = hwy::HWY_NAMESPACE;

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

  /// A minimum or maximum of floats, with no branch on them. Returns false for fewer than a vector
  /// holds, and where their order could matter: if there is a NaN, or the result is a signed zero.
  static HWY_INLINE bool try_in_any_order(const T* in, int64_t count, T& extreme) {
    const hn::CappedTag<T, 8> d;
    const auto lanes = static_cast<int64_t>(hn::Lanes(d));
    if (count < lanes) return false;
    auto best = hn::LoadU(d, in + count - lanes);
    auto are_numbers = hn::Eq(best, best);
    for (int64_t i = 0; i + lanes < count; i += lanes) {
      const auto x = hn::LoadU(d, in + i);
      best = R == Reduction::min ? hn::Min(best, x) : hn::Max(best, x);
      are_numbers = hn::And(are_numbers, hn::Eq(x, x));
    }
    if (!hn::AllTrue(d, are_numbers)) return false;
    extreme = hn::GetLane(R == Reduction::min ? hn::MinOfLanes(d, best) : hn::MaxOfLanes(d, best));
    return extreme != 0;
  }

  /// The compiler may reorder integers itself. Floats go to a fixed number of lanes.
  static HWY_INLINE Result reduced(const T* in, int64_t count) {
    if constexpr (std::is_floating_point_v<T> && R >= Reduction::min) {
      if (T extreme = 0; try_in_any_order(in, count, extreme)) return extreme;
    }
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

  static void collapse_pairs(const void* input, int64_t begin, int64_t end, void* output) {
    const auto* HWY_RESTRICT in = static_cast<const T*>(input);
    auto* HWY_RESTRICT out = static_cast<Result*>(output);
    for (int64_t i = begin; i < end; ++i)
      out[i] = combine(combine(neutral(), in[2 * i]), in[2 * i + 1]);
  }

  /// `reduced` for four consecutive runs of `count` floats, with the same bits. What that does for
  /// one value at a time, this does for one of each run. `d` has four doubles.
  template <class D>
  static HWY_INLINE void reduce_four(D d, const T* in, int64_t count, double* out) {
    const int64_t in_lanes = count / 8 * 8;
    const auto a = in_four_lanes(d, in, in_lanes);
    const auto b = in_four_lanes(d, in + count, in_lanes);
    const auto c = in_four_lanes(d, in + 2 * count, in_lanes);
    const auto e = in_four_lanes(d, in + 3 * count, in_lanes);
    const auto ac = joined(hn::ConcatLowerLower(d, c, a), hn::ConcatUpperUpper(d, c, a));
    const auto be = joined(hn::ConcatLowerLower(d, e, b), hn::ConcatUpperUpper(d, e, b));
    auto result = joined(hn::InterleaveLower(d, ac, be), hn::InterleaveUpper(d, ac, be));
    for (int64_t i = in_lanes; i < count; ++i) {
      const std::array<T, 4> one_each = {in[i], in[count + i], in[2 * count + i],
                                         in[3 * count + i]};
      result = joined(result, widened(d, one_each.data()));
    }
    hn::StoreU(result, d, out);
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> in_four_lanes(D d, const T* in, int64_t count) {
    constexpr int64_t kPrefetchDistance = 512;
    auto low = hn::Set(d, neutral());
    auto high = low;
    for (int64_t i = 0; i < count; i += 8) {
      __builtin_prefetch(in + i + kPrefetchDistance);
      low = joined(low, widened(d, in + i));
      high = joined(high, widened(d, in + i + 4));
    }
    return joined(low, high);
  }

  template <class D>
  static HWY_INLINE hn::Vec<D> widened(D d, const float* in) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, D>(), in));
  }

  template <class V>
  static HWY_INLINE V joined(V a, V b) {
    return R == Reduction::sum ? hn::Add(a, b) : hn::Mul(a, b);
  }

  static void collapse(const void* in, const Axis& runs, int64_t begin, int64_t end, void* out) {
    if constexpr (!kIsComplex<T>) {
      if (runs.size() == 2) return collapse_pairs(in, begin, end, out);
    }
    if constexpr (std::is_same_v<T, float> && R <= Reduction::prod && HWY_MAX_BYTES >= 32) {
      for (const int64_t size = runs.size(); size >= 8 && size < 256 && begin + 4 <= end;
           begin += 4) {
        reduce_four(hn::CappedTag<double, 4>(), static_cast<const T*>(in) + begin * size, size,
                    static_cast<double*>(out) + begin);
      }
    }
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

  static void scatter(const void* input, int64_t count, Places places, void* output) {
    const auto* in = static_cast<const T*>(input);
    auto* out = static_cast<Result*>(output);
    HWY_UNROLL(4)
    for (int64_t i = 0; i < count; ++i) {
      Result& own = out[places.first[i * places.step] - places.base];
      own = combine(own, in[i]);
    }
  }

  template <class From>
  static HWY_NOINLINE void fold_wide(const From* HWY_RESTRICT in, int64_t rows, int64_t stride,
                                     int64_t width, Result* HWY_RESTRICT out) {
    // Four rows share a load and a store of the result. g++ has no vectors for such extremes.
    for (; R <= Reduction::prod && rows >= 4; rows -= 4, in += 4 * stride) {
      for (int64_t i = 0; i < width; ++i) {
        const Result half = combine(combine(out[i], in[i]), in[stride + i]);
        out[i] = combine(combine(half, in[2 * stride + i]), in[3 * stride + i]);
      }
    }
    for (; rows > 0; --rows, in += stride) {
      for (int64_t i = 0; i < width; ++i) out[i] = combine(out[i], in[i]);
    }
  }

  /// Takes `Width` columns at a time from `column` on, whose results stay in registers.
  template <int64_t Width>
  static HWY_INLINE void fold_narrow(const T* in, int64_t rows, int64_t stride, int64_t width,
                                     int64_t& column, Result* out) {
    for (; column + Width <= width; column += Width) {
      std::array<Result, Width> lanes;
      std::copy_n(out + column, Width, lanes.begin());
      for (int64_t row = 0; row < rows; ++row) {
#pragma GCC unroll 1
        for (int64_t lane = 0; lane < Width; ++lane)
          lanes[lane] = combine(lanes[lane], in[row * stride + column + lane]);
      }
      std::copy_n(lanes.begin(), Width, out + column);
    }
  }

  static void fold_rows(const void* input, int64_t rows, int64_t stride, int64_t width,
                        void* output) {
    constexpr int64_t kNarrow = 64;
    constexpr int64_t kAtOnce = 64;
    const auto* in = static_cast<const T*>(input);
    auto* out = static_cast<Result*>(output);
    clear(out, width);
    if constexpr (std::is_integral_v<T>) {
      // Their order makes no difference, so many rows can count as one wide one.
      if (width < kNarrow && stride == width && rows >= 4 * kAtOnce) {
        std::array<Result, kNarrow * kAtOnce> wide;
        clear(wide.data(), kAtOnce * width);
        fold_wide(in, rows / kAtOnce, kAtOnce * width, kAtOnce * width, wide.data());
        fold_wide(wide.data(), kAtOnce, width, width, out);
        in += rows / kAtOnce * kAtOnce * width;
        rows %= kAtOnce;
      }
    } else if constexpr (std::is_floating_point_v<T>) {
      for (; width < kNarrow && rows > kAtOnce; rows -= kAtOnce, in += kAtOnce * stride) {
        int64_t column = 0;
        fold_narrow<16>(in, kAtOnce, stride, width, column, out);
        fold_narrow<4>(in, kAtOnce, stride, width, column, out);
        fold_narrow<2>(in, kAtOnce, stride, width, column, out);
        fold_narrow<1>(in, kAtOnce, stride, width, column, out);
      }
    }
    fold_wide(in, rows, stride, width, out);
  }

  static ReduceLoops loops() {
    return {dtype_of<Result>(), clear, collapse, fold, scatter, fold_rows};
  }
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
