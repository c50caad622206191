#include "feedmill/ops/array/take.h"

#include <cstring>

#include "feedmill/ops/array/block_copy.h"

namespace feedmill {
namespace {

bool is_block(DType dtype, int64_t width) {
  return is_plain(dtype) && width <= kLargestGatheredBlock / item_size(dtype);
}

/// The `width` values from `place * unit` on, for each place.
Array take_blocks(const Array& values, Dims places, int64_t unit, int64_t width) {
  const int64_t size = item_size(values.dtype());
  Array result = Array::allocate(values.dtype(), checked_multiply(std::ssize(places), width));
  parallel_for(std::ssize(places), result.size(), [&](int64_t begin, int64_t end) {
    gather_blocks(values.data(), unit * size, places.subspan(begin, end - begin), width * size,
                  result.mutable_data() + begin * width * size);
  });
  return result;
}

Array take_strings(const Array& strings, Dims places) {
  const int64_t count = std::ssize(places);
  const int64_t parts = part_count(4 * count);
  // For kNowhere, this is the empty range at the first offset.
  const auto range_of = [in = strings.data<int64_t>()](int64_t place) {
    const int64_t first = in[std::max<int64_t>(place, 0)];
    return std::pair(first, in[place + 1] - first);
  };
  const auto places_of = [&](int64_t part) {
    return places.first(part_begin(part + 1, parts, count)).subspan(part_begin(part, parts, count));
  };
  std::vector<int64_t> sizes(parts);
  for_each_part(parts, [&](int64_t part) {
    int64_t total = 0;
    for (const int64_t place : places_of(part)) total = checked_add(total, range_of(place).second);
    sizes[part] = total;
  });
  const Axis shares = Axis::ragged(parts, [&](int64_t part) { return sizes[part]; });
  Buffer offsets = Buffer::allocate(count + 1, sizeof(int64_t));
  Buffer characters = Buffer::allocate(shares.children());
  *offsets.data<int64_t>() = 0;
  for_each_part(parts, [&, range_of](int64_t part) {
    const std::byte* const in = strings.character_buffer().data();
    std::byte* const out = characters.data();
    int64_t* next = offsets.data<int64_t>() + part_begin(part, parts, count);
    int64_t done = shares.begin(part);
    // Another thread writes what follows this part, and nothing follows borrowed memory.
    const int64_t slack_end =
        strings.character_buffer().is_borrowed() ? -1 : shares.begin(part + 1) - Buffer::kSlack;
    for (const int64_t place : places_of(part)) {
      const auto [first, length] = range_of(place);
      done + length <= slack_end ? copy_with_slack(in + first, length, out + done)
                                 : void(std::copy_n(in + first, length, out + done));
      *++next = done += length;
    }
  });
  return {DType::string, count, std::move(offsets), std::move(characters)};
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
  if (is_block(dtype, width)) return take_blocks(values, places, width, width);
  if (dtype == DType::string && width == 1) return take_strings(values, places);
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

Array take_windows(const Array& values, Dims places, int64_t width) {
  if (is_block(values.dtype(), width)) return take_blocks(values, places, 1, width);
  Frame frame{std::ssize(places)};
  frame.add_uniform(width);
  return rearrange_children(
             std::move(frame), std::array{Nodes(values)},
             [&](int64_t, int64_t i, Picker& picker) { picker.add(0, places[i], width); })
      .values;
}

Tree take_nodes(Frame frame, const Nodes& nodes, Dims places) {
  int64_t width = 1;
  for (const Axis& axis : nodes.axes) width = saturating_multiply(width, axis.size());
  const bool is_dense = std::ranges::all_of(nodes.axes, &Axis::is_uniform);
  if (is_dense && (width == 1 || is_block(nodes.values->dtype(), width))) {
    for (const Axis& axis : nodes.axes) frame.add_uniform(axis.size());
    return {std::move(frame), take(*nodes.values, places, width)};
  }
  return rearrange(std::move(frame), Axis::uniform(std::ssize(places), 1), std::array{nodes},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for (const int64_t place : places.subspan(begin, end - begin))
                       picker.add(0, place);
                   });
}

Array zeros(DType dtype, int64_t count) {
  Array result = Array::allocate(dtype, count);
  parallel_for(result.nbytes(), count, [&](int64_t begin, int64_t end) {
    std::memset(result.mutable_data() + begin, 0, end - begin);
  });
  return result;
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

}  // namespace feedmill
