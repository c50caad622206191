#include "feedmill/ops/sparse/dense_form.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <ranges>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/ops/math/combine.h"

namespace feedmill {
namespace {

/// The first entry whose place in the dense form is that or a later one.
int64_t first_entry_from(const Entries& entries, Dims strides, int64_t place) {
  if (place == 0) return 0;
  const auto all = std::views::iota(int64_t{0}, entries.count);
  const auto is_before = [&](int64_t entry) {
    return offset_of(entries.index(entry), strides) < place;
  };
  return static_cast<int64_t>(std::ranges::partition_point(all, is_before) - all.begin());
}

template <class Item>
void fill_tile(const std::byte* fill, int64_t count, Item* tile) {
  Item item;
  std::memcpy(&item, fill, sizeof(Item));
  if (item == Item{}) {
    std::memset(tile, 0, count * sizeof(Item));
  } else if (is_word(sizeof(Item))) {
    fill_blocks({fill, 0, tile->data(), 0, count * std::ssize(item), 1}, sizeof(Item));
  } else {
    std::fill_n(tile, count, item);
  }
}

/// Writes the values from `entry` on whose places are in the tile of `count` from `begin` on.
/// Returns the entry that follows them.
template <class Item, class Rank>
int64_t place_values(const DenseForm& form, int64_t entry, const int64_t* __restrict strides,
                     Rank rank, int64_t begin, int64_t count, Item* __restrict tile) {
  constexpr int64_t kPrefetchDistance = 256;
  const auto* const values = reinterpret_cast<const Item*>(form.values);
  const int64_t* index = form.entries.index(entry).data();
  for (const int64_t last = form.entries.count; entry < last; ++entry, index += rank) {
    __builtin_prefetch(index + kPrefetchDistance);
    int64_t place = -begin;
#pragma GCC unroll 2
    for (int64_t axis = 0; axis < rank; ++axis) place += index[axis] * strides[axis];
    if (place >= count) break;
    tile[place] = values[entry];
  }
  return entry;
}

}  // namespace

void DenseForm::write(std::byte* out, const std::byte* addend) const {
  const Shape strides = strides_of(shape);
  const int64_t size = element_count(shape);
  const int64_t width = item_size(dtype);
  const int64_t traffic =
      (addend != nullptr ? 2 : 1) * size * width + entries.count * (8 * entries.rank + width);
  std::optional<TileCombiner> add;
  if (addend != nullptr) add.emplace(Binary::add, dtype, dtype);
  const int64_t step = add ? kTileValues : TileWriter::kLargestTile / width;
  parallel_for(size, size + entries.count, [&](int64_t begin, int64_t end) {
    int64_t entry = first_entry_from(entries, strides, begin);
    TileWriter writer(out + begin * width, traffic);
    TileScratch scratch;
    for (; begin < end; begin += step) {
      const int64_t count = std::min(step, end - begin);
      visit_word(width, [&]<class Item>(Item) {
        auto* const tile = reinterpret_cast<Item*>(add ? scratch.data() : writer.tile());
        fill_tile(fill, count, tile);
        entry = with_constant_rank(entries.rank, [&](auto rank) {
          return place_values(*this, entry, strides.begin(), rank, begin, count, tile);
        });
      });
      if (add) (*add)(addend + begin * width, scratch.data(), writer.tile(), count);
      writer.advance(count * width);
    }
  });
}

}  // namespace feedmill
