#include "feedmill/ops/sparse/order.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/sort.h"
#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Below this many entries, reading the indices costs less than keeping what they say.
constexpr int64_t kWorthAMemo = 1024;

/// Whether `is_bad(index, next index)` for any neighbours.
template <class IsBad>
bool any_neighbours(const Entries& entries, const IsBad& is_bad) {
  std::atomic<bool> found = false;
  parallel_for(std::max<int64_t>(entries.count - 1, 0), [&](int64_t begin, int64_t end) {
    with_constant_rank(entries.rank, [&, indices = entries.indices](auto rank) {
      bool any = false;
      for (int64_t i = begin; i < end && !any; ++i)
        any = is_bad(Dims(indices + i * rank, rank), Dims(indices + (i + 1) * rank, rank));
      if (any) found = true;
    });
  });
  return found;
}

/// The bits that each of the axes needs; more than any key has if an index is negative.
Shape bits_of(const Entries& entries, const Shape& axes) {
  std::vector<std::atomic<uint64_t>> any(axes.rank());
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    for (; begin < end; begin += kWorthAMemo) {
      for (int64_t i = 0; i < axes.rank(); ++i) {
        uint64_t own = 0;
        for (int64_t entry = begin; entry < std::min(end, begin + kWorthAMemo); ++entry)
          own |= entries.index(entry)[axes[i]];
        if ((own & ~any[i]) != 0) any[i] |= own;
      }
    }
  });
  Shape bits;
  for (const uint64_t all : any)
    bits.push_back((all >> 63) != 0 ? 128 : static_cast<int64_t>(std::bit_width(all)));
  return bits;
}

/// Sorts keys that hold an entry's index and, in their lowest bits, its number.
template <class Key>
void sort_packed(const Entries& entries, Dims axes, Dims bits, int number_bits,
                 SortedEntries& result) {
  const Buffer memory = Buffer::allocate(entries.count, sizeof(Key));
  Key* const keys = memory.data<Key>();
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    with_constant_rank(std::ssize(axes), [=](auto rank) {
      for (int64_t entry = begin; entry < end; ++entry) {
        Key key = 0;
        for (int64_t i = 0; i < rank; ++i)
          key = (key << bits[i]) | static_cast<Key>(entries.index(entry)[axes[i]]);
        keys[entry] = (key << number_bits) | static_cast<Key>(entry);
      }
    });
  });
  sort_keys(std::span(keys, entries.count));
  std::atomic<bool> has_repeats = false;
  auto* const order = result.order.mutable_data<int64_t>();
  auto* const indices = result.indices.mutable_data<int64_t>();
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    const bool any = with_constant_rank(std::ssize(axes), [=](auto rank) {
      bool repeats = false;
      for (int64_t entry = begin; entry < end; ++entry) {
        Key key = keys[entry];
        const auto take_bits = [&](int64_t count) {
          return static_cast<int64_t>(std::exchange(key, key >> count) & ((Key{1} << count) - 1));
        };
        order[entry] = take_bits(number_bits);
        repeats |= entry > 0 && key == keys[entry - 1] >> number_bits;
        for (int64_t i = rank - 1; i >= 0; --i) indices[entry * rank + i] = take_bits(bits[i]);
      }
      return repeats;
    });
    if (any) has_repeats = true;
  });
  result.has_repeats = has_repeats;
}

void sort_by_comparing(const Entries& entries, const Shape& axes, SortedEntries& result) {
  auto* out = result.indices.mutable_data<int64_t>();
  const Entries own{out, entries.count, axes.rank()};
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    for (const int64_t axis : axes) *out++ = entries.index(entry)[axis];
  }
  const std::span order(result.order.mutable_data<int64_t>(), entries.count);
  std::ranges::iota(order, 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int64_t a, int64_t b) { return compare(own.index(a), own.index(b)) < 0; });
  result.indices = take(result.indices, order, axes.rank());
  result.has_repeats = !is_canonical({result.indices.data<int64_t>(), own.count, own.rank});
}

void check_sorted(const SortedEntries& sorted, const Entries& given, const Shape& prefix) {
  const Dims order = integers_of(sorted.order);
  for (size_t i = 1; sorted.has_repeats && i < order.size(); ++i) {
    if (compare(given.index(order[i - 1]), given.index(order[i])) != 0) continue;
    throw data_error("the index {} is repeated; sparse.coalesce sums repeated entries",
                     to_string(prefix + Shape(given.index(order[i]))));
  }
}

bool has_canonical_order(const SparseTensor& tensor) {
  return tensor.entry_count() < kWorthAMemo ? is_canonical(entries_of(tensor.indices()))
                                            : order_of(tensor).is_canonical;
}

}  // namespace

bool is_canonical(const Entries& entries) {
  return !any_neighbours(entries, [](Dims a, Dims b) {
    bool rises = false;  // Without a branch on whether a new row starts.
    for (size_t axis = a.size(); axis-- > 0;) {
      rises = static_cast<bool>(static_cast<int>(a[axis] < b[axis]) |
                                (static_cast<int>(a[axis] == b[axis]) & static_cast<int>(rises)));
    }
    return !rises;
  });
}

Axis runs_of(const Entries& entries, int64_t axes) {
  return Axis::ragged(Mask(tabulate(entries.count + 1, [=](int64_t entry) {
                        if (entry == 0 || entry == entries.count) return true;
                        const int64_t* index = entries.indices + entry * entries.rank;
                        if (axes == 1) return index[0] != index[-entries.rank];
                        int64_t changes = 0;
                        for (int64_t axis = 0; axis < axes; ++axis)
                          changes |= index[axis] ^ index[axis - entries.rank];
                        return changes != 0;
                      })).places());
}

const Order& order_of(const SparseTensor& tensor) {
  std::atomic<const Opaque*>& memo = tensor.memo()->known;
  if (const Opaque* known = memo) return static_cast<const Order&>(*known);
  const Entries entries = entries_of(tensor.indices());
  auto order = std::make_unique<Order>();
  order->is_canonical = is_canonical(entries);
  if (entries.rank > 0 && (order->is_canonical ||
                           !any_neighbours(entries, [](Dims a, Dims b) { return a[0] > b[0]; }))) {
    const Axis runs = runs_of(entries, 1);
    order->runs = {runs, tabulate(runs.parents(),
                                  [&](int64_t run) { return entries.index(runs.begin(run))[0]; })};
  }
  const Opaque* other = nullptr;
  return memo.compare_exchange_strong(other, order.get()) ? *order.release()
                                                          : static_cast<const Order&>(*other);
}

SortedEntries sort_entries(const Entries& entries, const Shape& axes) {
  SortedEntries result{Array::allocate(DType::int64, entries.count * axes.rank()),
                       Array::allocate(DType::int64, entries.count), false};
  const Shape bits = bits_of(entries, axes);
  const auto number_bits = std::bit_width(static_cast<uint64_t>(entries.count));
  const int64_t key_bits = std::accumulate(bits.begin(), bits.end(), int64_t{number_bits});
  if (key_bits <= 64) {
    sort_packed<uint64_t>(entries, axes, bits, number_bits, result);
  } else if (key_bits <= 128) {
    sort_packed<__uint128_t>(entries, axes, bits, number_bits, result);
  } else {
    sort_by_comparing(entries, axes, result);
  }
  return result;
}

SortedEntries sort_entries(const Entries& entries) {
  return sort_entries(entries, first_axes(entries.rank));
}

void check_no_repeats(const Entries& entries, const Shape& prefix) {
  if (!is_canonical(entries)) check_sorted(sort_entries(entries), entries, prefix);
}

void check_no_repeats(const SparseTensor& tensor) {
  if (!has_canonical_order(tensor)) check_no_repeats(entries_of(tensor.indices()));
}

SparseTensor sorted(const SparseTensor& tensor, const Shape& permutation) {
  const Entries entries = entries_of(tensor.indices());
  SortedEntries result = sort_entries(entries, permutation);
  check_sorted(result, entries, {});
  return sparse_of(std::move(result.indices),
                   take(tensor.values().values(), integers_of(result.order)),
                   permuted(tensor.dense_shape(), permutation));
}

SparseTensor canonical(const SparseTensor& tensor) {
  return has_canonical_order(tensor) ? tensor : sorted(tensor, first_axes(tensor.rank()));
}

Shape first_axes(int64_t count) {
  Shape axes;
  while (axes.rank() < count) axes.push_back(axes.rank());
  return axes;
}

}  // namespace feedmill
