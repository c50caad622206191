#include "feedmill/ops/math/stretched_tiles.h"

#include <algorithm>
#include <cstring>

#include "feedmill/ops/array/block_copy.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

/// All the values, over and over.
TileSource cycled_tiles(Array cycle) {
  if (cycle.size() < kTileValues) {  // So that most tiles need no copy.
    ArrayBuilder longer(cycle.dtype(), 5 * kTileValues);
    while (longer.size() < 4 * kTileValues) longer.append(cycle);
    cycle = longer.finish();
  }
  return [cycle](int64_t begin, int64_t count, std::byte* scratch) -> const void* {
    const int64_t size = item_size(cycle.dtype());
    const std::byte* const first = cycle.data() + begin % cycle.size() * size;
    const int64_t left = cycle.size() - begin % cycle.size();
    if (count <= left) return first;
    std::memcpy(scratch, first, left * size);
    std::memcpy(scratch + left * size, cycle.data(), (count - left) * size);
    return scratch;
  };
}

/// Each of the values, which are words, that many times in a row.
TileSource repeated_tiles(const Array& values, int64_t times) {
  return [=](int64_t begin, int64_t count, std::byte* scratch) {
    const int64_t size = item_size(values.dtype());
    // The end of one value's copies, then all of some values', then the start of one's.
    for (int64_t done = 0; done < count;) {
      const int64_t length = std::min(times - (begin + done) % times, count - done);
      const int64_t blocks = length == times ? (count - done) / times : 1;
      fill_blocks({values.data() + (begin + done) / times * size, size, scratch + done * size,
                   length * size, length * size, blocks},
                  size);
      done += blocks * length;
    }
    return scratch;
  };
}

}  // namespace

std::optional<TileSource> stretched_tiles(const Column& part, const Column& whole) {
  const Array& values = part.stored().values;
  const Layout& own = part.stored().layout;
  const Layout& all = whole.stored().layout;
  if (part.kind != Kind::dense || whole.kind != Kind::dense || !is_plain(part.dtype()) ||
      !own.is_uniform() || !all.is_uniform() || own.rank() > all.rank() ||
      all.value_count() < 4 * kTileValues)
    return std::nullopt;
  // The rows are one more axis, of size 1 where they are stored once.
  const auto shape_of = [&](const Layout& layout) {
    return Shape{layout.is_repeated() ? 1 : layout.rows()} +
           Shape::filled(all.rank() - layout.rank(), 1) + layout.common_shape();
  };
  const Shape sizes = shape_of(own);
  const Shape target = shape_of(all);
  const auto is_one = [](int64_t size) { return size == 1; };
  const int64_t outer_ones = std::ranges::find_if_not(sizes, is_one) - sizes.begin();
  if (sizes.from_axis(outer_ones) == target.from_axis(outer_ones)) return cycled_tiles(values);
  const int64_t* const differs = std::ranges::mismatch(sizes, target).in1;
  if (std::all_of(differs, sizes.end(), is_one) && is_word(item_size(values.dtype())))
    return repeated_tiles(values, all.value_count() / values.size());
  return std::nullopt;
}

}  // namespace feedmill
