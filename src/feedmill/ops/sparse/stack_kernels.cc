#include "feedmill/ops/sparse/stack_kernels.h"

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/sparse/stack_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

constexpr int64_t kAtOnce = Buffer::kSlack / (2 * sizeof(int64_t));

HWY_INLINE void write_pairs(int64_t row, const int64_t* HWY_RESTRICT in,
                            int64_t* HWY_RESTRICT out) {
#pragma GCC unroll 1
  for (int64_t i = 0; i < kAtOnce; ++i) out[2 * i] = row, out[2 * i + 1] = in[i];
}

/// It writes past a row's end, since a loop of a random length costs a mispredicted branch.
int64_t* write_rows(const DenseColumn& indices, int64_t first, int64_t rows, int64_t* out) {
  const Layout layout = indices.layout;
  const auto* in = indices.row_data<int64_t>(first);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t count = layout.count(first + row);
    int64_t done = 0;
    do {
      write_pairs(row, in + done, out + 2 * done);
    } while ((done += kAtOnce) < count);
    in += count;
    out += 2 * count;
  }
  return out;
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(write_rows);

int64_t* write_matrix_indices(const DenseColumn& indices, int64_t first, int64_t rows,
                              int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(write_rows)(indices, first, rows, out);
}

}  // namespace feedmill
#endif
