#pragma once

#include <functional>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/math/reduce_kernels.h"
#include "feedmill/ops/tile_loop.h"
#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

// Arithmetic on flat values of any dtype that has it, for the kernels of other ops.
namespace feedmill {

/// The 16-bit floats compute as float32.
constexpr DType working_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

constexpr bool is_comparison(Binary function) { return function >= Binary::equal; }

/// `function(a[i], b[i])`, for one dtype and size. Reuses `a` if nothing else can see it. Strings
/// can be equal or not.
Array combine_values(Binary function, Array a, Array b);
/// The same, as if both were first cast to `dtype`, which is theirs or no 16-bit float.
Array combine_values(Binary function, Array a, Array b, DType dtype);

/// The loop that combines values with one of their dtype, which is a working one.
TileLoop loop_with_scalar(Binary function, const Array& scalar, bool scalar_is_first);

// The reductions give a dtype that may be wider than that of the values, and ReduceLoops::clear's
// value where there is nothing to reduce.

/// One value for each run.
Array collapse_runs(Reduction reduction, const Array& values, const Axis& runs);

/// For each group of consecutive rows of `width` values, one such row.
Array fold_rows(Reduction reduction, const Array& values, const Axis& groups, int64_t width);

/// `count` values, with each run laid over those from `places[run]` on, unless that is negative.
/// Runs that meet there must be of one of the `groups`, and have the same place.
Array fold_runs(Reduction reduction, const Array& values, const Axis& runs, Dims places,
                const Axis& groups, int64_t count);

/// `count` values, with each of `values` combined into the one at its place. `write_places(begin,
/// end, out)` tells those for some values, on any thread.
Array scatter_values(
    Reduction reduction, const Array& values, int64_t count,
    const std::function<void(int64_t begin, int64_t end, int64_t* out)>& write_places);

}  // namespace feedmill
