#include "feedmill/ops/sparse/index_kernels.h"

#include <algorithm>
#include <array>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/sparse/index_kernels.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

/// With a known `Rank`, the loops over axes unroll, and those over entries take vectors.
template <int64_t Rank>
struct ForRank {
  static HWY_INLINE int64_t rank_of(const Entries& entries) {
    return Rank == kUnknown ? entries.rank : Rank;
  }

  static void write_offsets(const Entries& entries, Dims strides, int64_t base,
                            int64_t* HWY_RESTRICT out) {
    const int64_t* index = entries.indices;
    for (int64_t entry = 0, count = entries.count, rank = rank_of(entries); entry < count;
         ++entry) {
      uint64_t offset = base;
#pragma GCC unroll 4
      for (int64_t axis = 0; axis < rank; ++axis)
        offset += static_cast<uint64_t>(index[entry * rank + axis]) * strides[axis];
      out[entry] = static_cast<int64_t>(offset);
    }
  }

  static void collect_bits(const Entries& entries, int64_t* HWY_RESTRICT bits) {
    // Several entries count as one, so that a vector has the same axes each time.
    constexpr int64_t kWidth = Rank == 3 ? 24 : 16;
    const int64_t rank = rank_of(entries);
    const int64_t size = entries.count * rank;
    int64_t done = 0;
    if (Rank != kUnknown && size >= kWidth) {
      std::array<int64_t, kWidth> lanes{};
      for (; done + kWidth <= size; done += kWidth) {
#pragma GCC unroll 24
        for (int64_t lane = 0; lane < kWidth; ++lane) lanes[lane] |= entries.indices[done + lane];
      }
      for (int64_t lane = 0; lane < kWidth; ++lane) bits[lane % rank] |= lanes[lane];
    }
    for (; done < size; done += rank) {
      for (int64_t axis = 0; axis < rank; ++axis) bits[axis] |= entries.indices[done + axis];
    }
  }

  static bool rises(const Entries& entries) {
    const int64_t* index = entries.indices;
    int64_t all = 1;
    for (int64_t entry = 1, count = entries.count, rank = rank_of(entries); entry < count;
         ++entry) {
      int64_t is_after = 0;  // Without a branch on whether a new row starts.
#pragma GCC unroll 4
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        const int64_t before = index[(entry - 1) * rank + axis];
        const int64_t own = index[entry * rank + axis];
        is_after =
            static_cast<int64_t>(before < own) | (static_cast<int64_t>(before == own) & is_after);
      }
      all &= is_after;
    }
    return all != 0;
  }

  static void mark_inside(const Entries& entries, Dims start, Dims size, bool* HWY_RESTRICT out) {
    const int64_t* index = entries.indices;
    for (int64_t entry = 0, count = entries.count, rank = rank_of(entries); entry < count;
         ++entry) {
      uint64_t signs = 0;  // Of the distances to both ends.
#pragma GCC unroll 4
      for (int64_t axis = 0; axis < rank; ++axis) {
        const uint64_t own = static_cast<uint64_t>(index[entry * rank + axis]) - start[axis];
        signs |= own | (size[axis] - 1 - own);
      }
      out[entry] = (signs >> 63) == 0;
    }
  }

  static IndexLoops loops() { return {write_offsets, collect_bits, rises, mark_inside}; }
};

IndexLoops find_index_loops(int64_t rank) {
  if (rank == 1) return ForRank<1>::loops();
  if (rank == 2) return ForRank<2>::loops();
  if (rank == 3) return ForRank<3>::loops();
  return rank == 4 ? ForRank<4>::loops() : ForRank<kUnknown>::loops();
}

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

HWY_EXPORT(find_index_loops);
HWY_EXPORT(write_rows);

IndexLoops index_loops(int64_t rank) { return HWY_DYNAMIC_DISPATCH(find_index_loops)(rank); }

int64_t* write_matrix_indices(const DenseColumn& indices, int64_t first, int64_t rows,
                              int64_t* out) {
  return HWY_DYNAMIC_DISPATCH(write_rows)(indices, first, rows, out);
}

}  // namespace feedmill
#endif
