#pragma once

#include <optional>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/tile_loop.h"

// Scaling and shifting by constants, as in normalizing an image. Consecutive steps run as one pass,
// with the values in registers, and give the bits that they would give one by one.

namespace feedmill {

/// The loop for `function(x, scalar)` on float32, if that is +, -, * or /.
std::optional<TileLoop> float_step(Binary function, float scalar);

/// The same work, with each run of such loops as one. That includes a cast from uint8 before it.
TileLoops with_float_steps_joined(std::span<const TileLoop> loops);

}  // namespace feedmill
