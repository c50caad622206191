#pragma once

#include <array>
#include <functional>
#include <span>

#include "feedmill/tensor/array.h"

namespace feedmill {

/// A chain of element-wise ops runs on this many values at a time, which then stay in the cache.
inline constexpr int64_t kTileValues = 1024;

/// Room for that many of any plain dtype.
struct alignas(64) TileScratch : std::array<std::byte, kTileValues * item_size(DType::complex128)> {
};

/// One element-wise pass over at most kTileValues values of a plain dtype. `out` may be `in` if the
/// two dtypes have one size.
struct TileLoop {
  DType result;
  std::function<void(const void* in, void* out, int64_t count)> run;
  std::string_view op_name = {};  ///< For the message, if it throws.
};

using TileLoops = std::vector<TileLoop>;

/// Runs the loops one after the other, tile by tile. Reuses `values` if nothing else can see them.
Array run_tile_loops(Array values, std::span<const TileLoop> loops);

}  // namespace feedmill
