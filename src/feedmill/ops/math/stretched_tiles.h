#pragma once

#include <optional>

#include "feedmill/ops/math/combine.h"
#include "feedmill/tensor/column.h"

namespace feedmill {

/// The values of `part` as if broadcast to the stored ones of `whole`, if both are dense and `part`
/// stretches along outer axes alone, as a matrix's row does, or along inner ones, as its column.
std::optional<TileSource> stretched_tiles(const Column& part, const Column& whole);

}  // namespace feedmill
