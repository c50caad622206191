// The sorts that order.h declares.

#include <algorithm>
#include <atomic>
#include <bit>
#include <numeric>

#include "feedmill/ops/array/block_copy.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/sort.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/sparse/index_kernels.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

/// The bits that each of the axes needs; more than any key has if an index is negative.
Shape bits_of(const Entries& entries, const Shape& axes) {
  const int64_t parts = part_count(entries.count);
  std::vector<Shape> any(parts, Shape::filled(entries.rank + 1, 0));
  for_each_part(parts, [&](int64_t part) {
    const Entries own = entries.slice(part_begin(part, parts, entries.count),
                                      part_begin(part + 1, parts, entries.count));
    index_loops(entries.rank).collect_bits(own, &any[part][0]);
  });
  Shape bits;
  for (const int64_t axis : axes) {
    int64_t all = 0;
    for (const Shape& own : any) all |= own[axis];
    bits.push_back(all < 0 ? 128 : std::bit_width<uint64_t>(all));
  }
  return bits;
}

/// One sort of entries along some axes.
class EntrySort {
 public:
  /// The last `ordered_axes` of `axes` need no sorting. The result has the plain `values` if they
  /// are given, and else the entries' numbers.
  EntrySort(const Entries& entries, const Shape& axes, int64_t ordered_axes, const Array* values)
      : entries_(entries),
        axes_(axes),
        values_(values),
        bits_(bits_of(entries, axes)),
        number_bits_(std::bit_width<uint64_t>(entries.count)),
        ordered_bits_(std::accumulate(bits_.end() - ordered_axes, bits_.end(), number_bits_)),
        indices_(Array::allocate(DType::int64, entries.count * axes.rank())),
        carried_(
            Array::allocate(values != nullptr ? values->dtype() : DType::int64, entries.count)) {}

  SortedValues run() {
    const int64_t key_bits = std::accumulate(bits_.begin(), bits_.end(), number_bits_);
    key_bits <= 64    ? sort_packed<uint64_t>()
    : key_bits <= 128 ? sort_packed<__uint128_t>()
                      : sort_unpacked();
    return {std::move(indices_), std::move(carried_), has_repeats_};
  }

 private:
  /// Sorts keys that hold an entry's index and, in their lowest bits, its number.
  template <class Key>
  void sort_packed() {
    const Buffer memory = Buffer::allocate(entries_.count, sizeof(Key));
    parallel_for(entries_.count, [&](int64_t begin, int64_t end) {
      with_constant_rank(axes_.rank(),
                         [&](auto rank) { pack(begin, end, rank, memory.data<Key>()); });
    });
    sort_keys(std::span(memory.data<Key>(), entries_.count), static_cast<int>(ordered_bits_),
              [this](int64_t first, std::span<const Key> keys) {
                with_constant_rank(axes_.rank(), [&](auto rank) { unpack(first, keys, rank); });
              });
  }

  template <class Key, class Rank>
  void pack(int64_t begin, int64_t end, Rank rank, Key* __restrict keys) const {
    const Entries entries = entries_;
    const int64_t* const bits = bits_.begin();
    const int64_t* const axes = axes_.begin();
    for (int64_t entry = begin, number_bits = number_bits_; entry < end; ++entry) {
      Key key = 0;
#pragma GCC unroll 2
      for (int64_t i = 0; i < rank; ++i)
        key = (key << bits[i]) | static_cast<Key>(entries.index(entry)[axes[i]]);
      keys[entry] = (key << number_bits) | static_cast<Key>(entry);
    }
  }

  template <class Key, class Rank>
  void unpack(int64_t first, std::span<const Key> keys, Rank rank) {
    const int64_t* const bits = bits_.begin();
    const int64_t number_bits = number_bits_;
    int64_t* __restrict out = indices_.mutable_data<int64_t>() + first * rank;
    Key previous = ~Key{};
    bool has_repeats = false;
    std::array<int64_t, 512> numbers;
    for (size_t count = 0; !keys.empty(); keys = keys.subspan(count)) {
      count = std::min(keys.size(), numbers.size());
      for (size_t i = 0; i < count; ++i, out += rank) {
        Key key = keys[i];
        const auto take_bits = [&](int64_t width) {
          return static_cast<int64_t>(std::exchange(key, key >> width) & ((Key{1} << width) - 1));
        };
        numbers[i] = take_bits(number_bits);
        has_repeats |= std::exchange(previous, key) == key;
#pragma GCC unroll 2
        for (int64_t axis = rank - 1; axis >= 0; --axis) out[axis] = take_bits(bits[axis]);
      }
      carry(std::exchange(first, first + count), Dims(numbers).first(count));
    }
    if (has_repeats) has_repeats_ = true;
  }

  /// For the entries with those numbers, whose new places start at `first`.
  void carry(int64_t first, Dims numbers) {
    const int64_t size = item_size(carried_.dtype());
    values_ != nullptr ? gather_blocks(values_->data(), size, numbers, size,
                                       carried_.mutable_data() + first * size)
                       : void(std::ranges::copy(numbers, carried_.mutable_data<int64_t>() + first));
  }

  void sort_unpacked() {
    auto* out = indices_.mutable_data<int64_t>();
    const Entries own{out, entries_.count, axes_.rank()};
    for (int64_t entry = 0; entry < own.count; ++entry) {
      for (const int64_t axis : axes_) *out++ = entries_.index(entry)[axis];
    }
    std::vector<int64_t> order(own.count);
    std::ranges::iota(order, 0);
    std::stable_sort(order.begin(), order.end(),
                     [&](int64_t a, int64_t b) { return compare(own.index(a), own.index(b)) < 0; });
    carry(0, order);
    indices_ = take(indices_, order, own.rank);
    has_repeats_ = !is_canonical({indices_.data<int64_t>(), own.count, own.rank});
  }

  Entries entries_;
  Shape axes_;
  const Array* values_;
  Shape bits_;
  int64_t number_bits_;
  int64_t ordered_bits_;
  Array indices_;
  Array carried_;
  std::atomic<bool> has_repeats_ = false;
};

}  // namespace

SortedEntries sort_entries(const Entries& entries, const Shape& axes) {
  auto [indices, order, has_repeats] = EntrySort(entries, axes, 0, nullptr).run();
  return {std::move(indices), std::move(order), has_repeats};
}

SortedEntries sort_entries(const Entries& entries) {
  return sort_entries(entries, first_axes(entries.rank));
}

SortedValues sort_values(const SparseTensor& tensor, const Shape& axes) {
  // Canonical entries are in order along axes 0, 1 and so on.
  const Shape last = axes.from_axis(std::ranges::find(axes, 0) - axes.begin());
  const bool is_ordered = last == first_axes(last.rank()) && has_canonical_order(tensor);
  const Array& values = tensor.values().values();
  const bool carries = is_plain(values.dtype());
  SortedValues result = EntrySort(entries_of(tensor.indices()), axes, is_ordered ? last.rank() : 0,
                                  carries ? &values : nullptr)
                            .run();
  if (!carries) result.values = take(values, integers_of(result.values));
  return result;
}

}  // namespace feedmill
