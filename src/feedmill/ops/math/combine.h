#pragma once

#include <functional>

#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/tile_loop.h"
#include "feedmill/tensor/array.h"

// Functions of two flat values, of any dtype that has them, for the kernels of other ops.
namespace feedmill {

/// `function(a[i], b[i])`, for one dtype and size. Reuses an operand that nothing else can see.
/// Strings can be equal or not.
Array combine_values(Binary function, Array a, Array b);

/// A function of plain values that takes at most kTileValues of them at a time.
class TileCombiner {
 public:
  /// As if the operands were first cast to `dtype`, which is theirs or no 16-bit float.
  TileCombiner(Binary function, DType operands, DType dtype);

  DType result() const { return result_; }
  void operator()(const void* a, const void* b, void* out, int64_t count) const;

 private:
  DType result_;
  BinaryLoop loop_;
  UnaryLoop widen_;   // Null if the loop takes the operands as they are.
  UnaryLoop narrow_;  // The same for the result.
};

/// Gives `count` values from `begin` on: where they lie, or put in `scratch`. Runs on any thread.
using TileSource = std::function<const void*(int64_t begin, int64_t count, std::byte* scratch)>;

/// `combiner` on values and on as many others, which need never be in memory all at once. Reuses
/// `values` if nothing else can see them.
Array combine_tiles(const TileCombiner& combiner, Array values, const TileSource& others,
                    bool others_are_first);
/// The same for others that are in memory, and may be reused too.
Array combine_tiles(const TileCombiner& combiner, Array a, Array b);

/// The loop that combines values with one of their dtype, which is a working one.
TileLoop loop_with_scalar(Binary function, const Array& scalar, bool scalar_is_first);

}  // namespace feedmill
