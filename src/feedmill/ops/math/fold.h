#pragma once

#include <functional>

#include "feedmill/ops/math/reduce_kernels.h"
#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

// Reductions of flat values, for the kernels of other ops. They give a dtype that may be wider than
// that of the values, and ReduceLoops::clear's value where there is nothing to reduce.
namespace feedmill {

/// The values in a dtype that has ReduceLoops.
Array reducible(const Array& values);

/// One value for each run.
Array collapse_runs(Reduction reduction, const Array& values, const Axis& runs);

/// For each group of consecutive rows of `width` values, one such row.
Array fold_rows(Reduction reduction, const Array& values, const Axis& groups, int64_t width);

/// `count` values, with each run laid over those from `places[run]` on, unless that is negative.
/// Runs that meet there must be of one of the `groups`, and have the same place.
Array fold_runs(Reduction reduction, const Array& values, const Axis& runs, Dims places,
                const Axis& groups, int64_t count);

/// Gives the places of the values from `begin` up to `end`, which it may put in `scratch`.
using PlacesOf = std::function<Places(int64_t begin, int64_t end, int64_t* scratch)>;

/// `count` values, with each of `values` combined into the one at its place.
Array scatter_values(Reduction reduction, const Array& values, int64_t count,
                     const PlacesOf& places_of);

}  // namespace feedmill
