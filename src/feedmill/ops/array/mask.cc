#include "feedmill/ops/array/mask.h"

#include "feedmill/ops/array/take.h"

namespace feedmill {

Mask::Mask(Array bools) : bools_(std::move(bools)) {
  const int64_t size = bools_.size();
  const Array counts = tabulate(divide_rounding_up(size, kBlock), size / 4, [&](int64_t block) {
    return count(block * kBlock, std::min(size, (block + 1) * kBlock));
  });
  blocks_ = Axis::ragged(counts.size(), [&](int64_t block) { return integers_of(counts)[block]; });
}

int64_t Mask::count(int64_t begin, int64_t end) const {
  const auto* bools = bools_.data<uint8_t>();
  int64_t total = 0;
  for (; begin < end; begin += kBlock) {
    uint16_t in_block = 0;  // Narrow, so that more fit in a vector.
    for (int64_t i = begin; i < std::min(end, begin + kBlock); ++i)
      in_block += bools[i] != 0 ? 1 : 0;
    total += in_block;
  }
  return total;
}

Axis Mask::counts(const Axis& axis) const {
  if (axis.parents() == 1) return Axis::ragged(1, [&](int64_t) { return kept(); });
  return Axis::ragged(axis.parents(), [&](int64_t parent) {
    return count(axis.begin(parent), axis.begin(parent + 1));
  });
}

/// Each item is written, and the next overwrites it unless it is kept: a branch would be a guess.
template <class Item, class ItemAt>
void Mask::compress(Item* out, const ItemAt& item_at) const {
  parallel_for(blocks_.parents(), bools_.size(), [&](int64_t begin, int64_t end) {
    const auto* bools = bools_.data<uint8_t>();
    const ItemAt own = item_at;
    Item* const last = out + blocks_.begin(end);
    int64_t place = begin * kBlock;
    for (Item* next = out + blocks_.begin(begin); next != last; ++place) {
      *next = own(place);
      next += bools[place] != 0 ? 1 : 0;
    }
  });
}

Array Mask::places() const {
  Array places = Array::allocate(DType::int64, kept());
  compress(places.mutable_data<int64_t>(), [](int64_t place) { return place; });
  return places;
}

Array Mask::apply(const Array& values, int64_t width) const {
  if (kept() == bools_.size()) return values;
  Array result;
  const bool is_done = is_plain(values.dtype()) &&
                       visit_word(width * item_size(values.dtype()), [&]<class Item>(Item) {
                         result = Array::allocate(values.dtype(), kept() * width);
                         compress(result.mutable_data<Item>(),
                                  [in = values.data<Item>()](int64_t place) { return in[place]; });
                       });
  return is_done ? result : take(values, integers_of(places()), width);
}

}  // namespace feedmill
