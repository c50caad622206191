#pragma once

#include "feedmill/ops/math/kernels.h"
#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

// Arithmetic on flat values of any dtype that has it, for the kernels of other ops.

namespace feedmill {

/// The 16-bit floats compute as float32.
constexpr DType working_dtype(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

constexpr bool is_comparison(Binary function) { return function >= Binary::equal; }

/// `function(a[i], b[i])`, for one dtype and size. Reuses `a` if nothing else can see it.
Array combine_values(Binary function, Array a, Array b);

enum class Reduction : uint8_t { sum, max };

/// Reduces the values of each of `count` segments; `segments[i]` is that of value `i`. An empty one
/// gives 0. Sums run in order and in 64 bits, and NaN wins in a maximum.
Array reduce_segments(Reduction reduction, const Array& values, Dims segments, int64_t count);

}  // namespace feedmill
