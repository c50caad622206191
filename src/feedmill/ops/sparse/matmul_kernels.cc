#include "feedmill/ops/sparse/matmul_kernels.h"

#include <complex>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/sparse/matmul_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

template <class T>
void update_rows(const RowUpdates& updates) {
  constexpr int64_t kPrefetchDistance = 8;
  const int64_t width = updates.width;
  const int64_t count = updates.entries.count;
  const int64_t* out_rows = updates.entries.indices + updates.out_axis;
  const int64_t* dense_rows = updates.entries.indices + 1 - updates.out_axis;
  const auto* dense = static_cast<const T*>(updates.dense);
  for (int64_t entry = 0; entry < count; ++entry) {
    __builtin_prefetch(dense +
                       dense_rows[2 * std::min(entry + kPrefetchDistance, count - 1)] * width);
    const T value = static_cast<const T*>(updates.values)[entry];
    const T* HWY_RESTRICT in = dense + dense_rows[2 * entry] * width;
    T* HWY_RESTRICT out = static_cast<T*>(updates.out) + out_rows[2 * entry] * width;
    for (int64_t i = 0; i < width; ++i) out[i] += value * in[i];
  }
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
