#pragma once

#include "feedmill/ops/ragged/axis.h"

namespace feedmill {

enum class Reduction : uint8_t { sum, prod, min, max };

/// Where values go: value `i` to `first[i * step] - base`.
struct Places {
  const int64_t* first;
  int64_t step = 1;
  int64_t base = 0;
};

/// The loops of one reduction for one dtype. They work on the runs from `begin` up to `end`, in an
/// order that does not depend on the CPU. NaN wins in a minimum or maximum.
struct ReduceLoops {
  DType result = DType::boolean;  ///< 64 bits for sums and products, and else the input's.
  /// Writes what no values reduce to: 0, 1, or the dtype's last value, which may be infinite.
  void (*clear)(void* out, int64_t count) = nullptr;
  /// Reduces each run to one value.
  void (*collapse)(const void* in, const Axis& runs, int64_t begin, int64_t end,
                   void* out) = nullptr;
  /// Combines each run, value by value, with the output from `places[run]` on, unless that is
  /// negative.
  void (*fold)(const void* in, const Axis& runs, int64_t begin, int64_t end, const int64_t* places,
               void* out) = nullptr;
  /// Combines each value with the output at its place.
  void (*scatter)(const void* in, int64_t count, Places places, void* out) = nullptr;
  /// Reduces each of the first `width` columns of a matrix whose rows are `stride` values apart.
  void (*fold_rows)(const void* in, int64_t rows, int64_t stride, int64_t width,
                    void* out) = nullptr;
};

/// Takes uint8, int32, int64, uint64, float32, float64 and, for sums and products, complex128.
ReduceLoops reduce_loops(Reduction reduction, DType dtype);

}  // namespace feedmill
