#include "feedmill/ops/sparse/matmul_kernels.h"

#include <algorithm>
#include <array>
#include <complex>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/sparse/matmul_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
class RowUpdater {
 public:
  explicit RowUpdater(const RowUpdates& updates)
      : count_(updates.entries.count),
        width_(updates.width),
        out_rows_(updates.entries.indices + updates.out_axis),
        dense_rows_(updates.entries.indices + 1 - updates.out_axis),
        values_(static_cast<const T*>(updates.values)),
        dense_(static_cast<const T*>(updates.dense)),
        out_(static_cast<T*>(updates.out)) {}

  void run() const {
    if constexpr (std::is_floating_point_v<T>) {
      const auto lanes = static_cast<int64_t>(hn::Lanes(Tag()));
      if (width_ == lanes) return run_in_registers<1>();
      if (width_ == 2 * lanes) return run_in_registers<2>();
      if (width_ == 4 * lanes) return run_in_registers<4>();
      if (width_ == 8 * lanes) return run_in_registers<8>();
    }
    for (int64_t entry = 0; entry < count_; ++entry) {
      const T value = values_[entry];
      const T* HWY_RESTRICT in = dense_row(entry);
      T* HWY_RESTRICT out = out_ + out_rows_[2 * entry] * width_;
      for (int64_t i = 0; i < width_; ++i) out[i] += value * in[i];
    }
  }

 private:
  using Tag =
      hn::CappedTag<std::conditional_t<std::is_floating_point_v<T>, T, float>, 32 / sizeof(T)>;

  /// Also asks for the row of a later entry.
  HWY_INLINE const T* dense_row(int64_t entry) const {
    constexpr int64_t kPrefetchDistance = 16;
    const T* const ahead =
        dense_ + dense_rows_[2 * std::min(entry + kPrefetchDistance, count_ - 1)] * width_;
    __builtin_prefetch(ahead);
    __builtin_prefetch(ahead + std::min<int64_t>(width_, 64 / sizeof(T)));
    return dense_ + dense_rows_[2 * entry] * width_;
  }

  /// Keeps a row of the result in that many vectors for as long as entries go to it.
  template <int Vectors>
  void run_in_registers() const {
    const Tag d;
    const size_t lanes = hn::Lanes(d);
    const RowUpdater own = *this;
    for (int64_t entry = 0; entry < own.count_;) {
      const int64_t row = own.out_rows_[2 * entry];
      T* const out = own.out_ + row * own.width_;
      std::array<hn::Vec<Tag>, Vectors> sums;
#pragma GCC unroll 8
      for (int i = 0; i < Vectors; ++i) sums[i] = hn::LoadU(d, out + i * lanes);
      for (; entry < own.count_ && own.out_rows_[2 * entry] == row; ++entry) {
        const auto value = hn::Set(d, own.values_[entry]);
        const T* const in = own.dense_row(entry);
#pragma GCC unroll 8
        for (int i = 0; i < Vectors; ++i)
          sums[i] = hn::Add(sums[i], hn::Mul(value, hn::LoadU(d, in + i * lanes)));
      }
#pragma GCC unroll 8
      for (int i = 0; i < Vectors; ++i) hn::StoreU(sums[i], d, out + i * lanes);
    }
  }

  int64_t count_;
  int64_t width_;
  const int64_t* out_rows_;
  const int64_t* dense_rows_;
  const T* values_;
  const T* dense_;
  T* out_;
};

template <class T>
void update_rows(const RowUpdates& updates) {
  RowUpdater<T>(updates).run();
}

void update_rows_of(DType dtype, const RowUpdates& updates) {
  if (dtype == DType::float32) return update_rows<float>(updates);
  if (dtype == DType::float64) return update_rows<double>(updates);
  if (dtype == DType::complex64) return update_rows<std::complex<float>>(updates);
  if (dtype == DType::complex128) return update_rows<std::complex<double>>(updates);
  update_rows<uint64_t>(updates);
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(update_rows_of);

void apply_row_updates(DType dtype, const RowUpdates& updates) {
  HWY_DYNAMIC_DISPATCH(update_rows_of)(dtype, updates);
}

}  // namespace feedmill
#endif
