#include "feedmill/ops/math/combine.h"

#include <array>

#include "feedmill/ops/array/tabulate.h"
#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/ops/math/float_chain.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

bool can_take_result(const Array& values, const TileCombiner& combiner) {
  return values.dtype() == combiner.result() && values.items().is_unique();
}

}  // namespace

TileCombiner::TileCombiner(Binary function, DType operands, DType dtype)
    : result_(is_comparison(function) ? DType::boolean : dtype),
      loop_(binary_loop(function, working_dtype(dtype))),
      widen_(operands != working_dtype(dtype) ? cast_loop(operands, working_dtype(dtype))
                                              : nullptr),
      narrow_(is_half(result_) ? cast_loop(DType::float32, result_) : nullptr) {}

void TileCombiner::operator()(const void* a, const void* b, void* out, int64_t count) const {
  if (widen_ == nullptr) return loop_(a, b, out, count);
  alignas(kCacheLine) std::array<double, kTileValues> wide_a, wide_b;
  widen_(a, wide_a.data(), count);
  widen_(b, wide_b.data(), count);
  loop_(wide_a.data(), wide_b.data(), narrow_ != nullptr ? wide_a.data() : out, count);
  if (narrow_ != nullptr) narrow_(wide_a.data(), out, count);
}

Array combine_tiles(const TileCombiner& combiner, Array values, const TileSource& others,
                    bool others_are_first) {
  const bool in_place = can_take_result(values, combiner);
  Array out = in_place ? values : Array::allocate(combiner.result(), values.size());
  const int64_t traffic = in_place ? 0 : 2 * values.nbytes() + out.nbytes();
  parallel_for(out.size(), [&](int64_t begin, int64_t end) {
    TileScratch scratch;
    TileWriter writer(out.mutable_data() + begin * item_size(out.dtype()), traffic);
    for (; begin < end; begin += kTileValues) {
      const int64_t count = std::min(kTileValues, end - begin);
      const void* own = values.data() + begin * item_size(values.dtype());
      const void* other = others(begin, count, scratch.data());
      if (others_are_first) std::swap(own, other);
      combiner(own, other, writer.tile(), count);
      writer.advance(count * item_size(out.dtype()));
    }
  });
  return out;
}

Array combine_tiles(const TileCombiner& combiner, Array a, Array b) {
  const bool swaps = can_take_result(b, combiner);
  if (swaps) std::swap(a, b);
  return combine_tiles(
      combiner, std::move(a),
      [&](int64_t begin, int64_t, std::byte*) { return b.data() + begin * item_size(b.dtype()); },
      swaps);
}

Array combine_values(Binary function, Array a, Array b) {
  if (a.dtype() == DType::string) {
    return tabulate(a.size(), [&](int64_t i) {
      return (a.string_at(i) == b.string_at(i)) == (function == Binary::equal);
    });
  }
  const TileCombiner combiner(function, a.dtype(), a.dtype());
  return combine_tiles(combiner, std::move(a), std::move(b));
}

// The scalar is spread over one tile, so that one loop serves with and without broadcasting.
TileLoop loop_with_scalar(Binary function, const Array& scalar, bool scalar_is_first) {
  const bool commutes = function == Binary::add || function == Binary::multiply;
  if (scalar.dtype() == DType::float32 && (commutes || !scalar_is_first)) {
    if (std::optional<TileLoop> step = float_step(function, *scalar.data<float>())) return *step;
  }
  ArrayBuilder copies(scalar.dtype(), kTileValues);
  copies.append_copies(scalar, 0, kTileValues);
  return {is_comparison(function) ? DType::boolean : scalar.dtype(),
          [=, tile = copies.finish(), loop = binary_loop(function, scalar.dtype())](
              const void* in, void* out, int64_t count) {
            scalar_is_first ? loop(tile.data(), in, out, count) : loop(in, tile.data(), out, count);
          }};
}

}  // namespace feedmill
