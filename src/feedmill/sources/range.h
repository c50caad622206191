#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The numbers from `start` up to but not including `stop`, as Python's range gives them.
Dataset range(int64_t start, int64_t stop, int64_t step = 1, DType output_type = DType::int64);
inline Dataset range(int64_t stop) { return range(0, stop); }

/// The numbers from `start` on, for ever. They wrap around at the end of the dtype.
Dataset counter(int64_t start = 0, int64_t step = 1, DType dtype = DType::int64);

}  // namespace feedmill
