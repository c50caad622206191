#pragma once

#include <functional>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/math/reduce_kernels.h"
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

// The reductions give a dtype that may be wider than that of the values, and ReduceLoops::clear's
// value where there is nothing to reduce.

/// One value for each run.
Array collapse_runs(Reduction reduction, const Array& values, const Axis& runs);

/// `count` values, with each run laid over those from `places[run]` on, unless that is negative.
/// Runs of different `groups` must not meet there.
Array fold_runs(Reduction reduction, const Array& values, const Axis& runs, Dims places,
                const Axis& groups, int64_t count);

/// `count` values, with each of `values` combined into the one at its place. `write_places(begin,
/// end, out)` tells those for some values, on any thread.
Array scatter_values(
    Reduction reduction, const Array& values, int64_t count,
    const std::function<void(int64_t begin, int64_t end, int64_t* out)>& write_places);

}  // namespace feedmill
