#include "feedmill/ops/tile_loop.h"

#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/ops/math/float_chain.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

void run(const TileLoop& loop, const void* in, void* out, int64_t count) {
  with_context(loop.op_name, [&] { loop.run(in, out, count); });
}

void run_tiles(std::span<const TileLoop> loops, const std::byte* input, DType input_dtype,
               TileWriter& output, int64_t size) {
  std::array<TileScratch, 2> scratch;
  const int64_t output_size = item_size(loops.back().result);
  for (int64_t done = 0; done < size; done += kTileValues) {
    const int64_t count = std::min(kTileValues, size - done);
    std::byte* const out = output.tile();
    // The output's cache lines arrive while the earlier loops compute.
    for (int64_t byte = 0; loops.size() > 1 && byte < count * output_size; byte += kCacheLine) {
      __builtin_prefetch(out + byte, 1);
    }
    const std::byte* in = input + done * item_size(input_dtype);
    for (size_t i = 0; i + 1 < loops.size(); in = scratch[i++ % 2].data()) {
      run(loops[i], in, scratch[i % 2].data(), count);
    }
    run(loops.back(), in, out, count);
    output.advance(count * output_size);
  }
}

}  // namespace

Array run_tile_loops(Array values, std::span<const TileLoop> loops) {
  if (loops.empty()) return values;
  const TileLoops joined = loops.size() > 1 ? with_float_steps_joined(loops) : TileLoops();
  if (!joined.empty()) loops = joined;
  const DType dtype = loops.back().result;
  const bool in_place = dtype == values.dtype() && values.items().is_unique();
  Array result = in_place ? values : Array::allocate(dtype, values.size());
  const int64_t traffic = in_place ? 0 : values.nbytes() + result.nbytes();
  parallel_for(values.size(), [&](int64_t begin, int64_t end) {
    TileWriter writer(result.mutable_data() + begin * item_size(dtype), traffic);
    run_tiles(loops, values.data() + begin * item_size(values.dtype()), values.dtype(), writer,
              end - begin);
  });
  return result;
}

}  // namespace feedmill
