#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

template <size_t Bytes>
void take_words(const std::byte* values, Dims places, std::byte* result) {
  static constexpr Word<Bytes> kZero{};
  parallel_for(std::ssize(places), [=](int64_t begin, int64_t end) {
    std::byte* out = result + begin * Bytes;
    const std::byte* in = values;
    for (const int64_t place : places.subspan(begin, end - begin)) {
      std::memcpy(out, place == kNowhere ? kZero.data() : in + place * Bytes, Bytes);
      out += Bytes;
    }
  });
}

Tree in_runs(const Array& values, int64_t width) {
  Tree tree{{width == 0 ? 0 : values.size() / width}, values};
  if (width != 1) tree.add_uniform(width);
  return tree;
}

}  // namespace

Array take(const Array& values, Dims places, int64_t width) {
  const DType dtype = values.dtype();
  const int64_t count = std::ssize(places);
  Array result;
  const bool is_taken = is_plain(dtype) && visit_word(width * item_size(dtype), [&](auto word) {
                          result = Array::allocate(dtype, count * width);
                          take_words<sizeof(word)>(values.data(), places, result.mutable_data());
                        });
  if (is_taken) return result;
  ArrayBuilder builder(dtype, width);
  const Array zero = Array::zero(dtype);
  if (dtype == DType::variant) {
    for (const int64_t place : places) {
      place == kNowhere ? builder.append_copies(zero, 0, width)
                        : builder.append(values, place * width, width);
    }
    return builder.finish();
  }
  builder.append_copies(zero, 0, width);
  const std::array trees = {in_runs(values, width), in_runs(builder.finish(), width)};
  return rearrange({count}, Axis::uniform(count, 1),
                   std::array{Nodes(trees[0], 0), Nodes(trees[1], 0)},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for (const int64_t place : places.subspan(begin, end - begin)) {
                       picker.add(place == kNowhere ? 1 : 0, std::max<int64_t>(place, 0));
                     }
                   })
      .values;
}

void put(const Array& values, Dims places, Array& out) {
  visit_word(item_size(values.dtype()), [&]<class Item>(Item) {
    parallel_for(values.size(), [places, in = values.data<Item>(), to = out.mutable_data<Item>()](
                                    int64_t begin, int64_t end) {
      const Item* from = in + begin;
      Item* const base = to;
      for (const int64_t place : places.subspan(begin, end - begin)) base[place] = *from++;
    });
  });
}

Mask::Mask(Array bools) : bools_(std::move(bools)) {
  const int64_t size = bools_.size();
  blocks_ = Axis::ragged(divide_rounding_up(size, kBlock), [&](int64_t block) {
    return count(block * kBlock, std::min(size, (block + 1) * kBlock));
  });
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

Tree Mask::apply(Frame frame, const Nodes& nodes) const {
  if (nodes.axes.empty()) return {std::move(frame), apply(*nodes.values)};
  const Array all = places();
  return rearrange(std::move(frame), Axis::uniform(kept(), 1), std::array{nodes},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for (const int64_t place : integers_of(all).subspan(begin, end - begin))
                       picker.add(0, place);
                   });
}

Array build_in_parts(DType dtype, int64_t count, const BuildEstimate& estimate,
                     const std::function<void(int64_t, int64_t, ArrayBuilder&)>& build) {
  const int64_t parts = std::clamp<int64_t>(count, 1, part_count(estimate.values));
  const auto share = [&](int64_t total) { return parts == 1 ? total : total / parts * 9 / 8; };
  std::vector<Array> pieces(parts);
  for_each_part(parts, [&](int64_t part) {
    ArrayBuilder out(dtype, share(estimate.size), share(estimate.characters));
    build(part_begin(part, parts, count), part_begin(part + 1, parts, count), out);
    pieces[part] = out.finish();
  });
  return concatenate(pieces);
}

}  // namespace feedmill
