#pragma once

#include "feedmill/ops/tile_loop.h"

namespace feedmill {

/// The loops of `cast`: none, one, or two by way of float32.
TileLoops cast_loops(DType from, DType to);

/// `cast` on flat values. Gives `values` itself if it has that dtype.
Array cast_values(Array values, DType dtype);

}  // namespace feedmill
