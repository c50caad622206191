#include "feedmill/ops/array/sort.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "feedmill/ops/array/counting_sort.h"
#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/parallel.h"
#include "feedmill/runtime/vector_targets.h"

namespace feedmill {
namespace {

template <class Key>
void sort_by_comparing(std::span<Key> keys) {
  if (!has_vector_target())
    return std::sort(keys.begin(), keys.end());  // Highway's sort would abort.
  using SorterKey = std::conditional_t<sizeof(Key) == 8, uint64_t, hwy::uint128_t>;
  thread_local const hwy::Sorter sorter;
  sorter(reinterpret_cast<SorterKey*>(keys.data()), keys.size(), hwy::SortAscending());
}

int width_of(uint64_t bits) { return std::bit_width(bits); }
int width_of(__uint128_t bits) {
  const auto high = static_cast<uint64_t>(bits >> 64);
  return high != 0 ? 64 + width_of(high) : width_of(static_cast<uint64_t>(bits));
}

/// Some bits of a key, and the two halves of a counting sort by them.
struct Digit {
  int shift;
  int bits;

  int64_t values() const { return int64_t{1} << bits; }

  template <class Key, class Count>
  void count(std::span<Key> keys, Count* counts) const {
    const Digit own = *this;
#pragma GCC unroll 4
    for (const Key key : keys)
      ++counts[static_cast<int64_t>(key >> own.shift) & (own.values() - 1)];
  }

  /// `next` has the next place in `out` for each value of the digit.
  template <bool Prefetches, class Key, class Count>
  void deal(std::span<Key> keys, Count* next, Key* out) const {
    constexpr int64_t kAhead = Buffer::kSlack / sizeof(Key);
    const Digit own = *this;
#pragma GCC unroll 4
    for (const Key key : keys) {
      Key* const place = out + next[static_cast<int64_t>(key >> own.shift) & (own.values() - 1)]++;
      *place = key;
      if (Prefetches) __builtin_prefetch(place + kAhead, 1);
    }
  }
};

/// Deals keys into buckets by their highest bits until those fit in the cache, and sorts each from
/// its lowest bits up. Every step keeps the order of keys that it does not tell apart.
template <class Key>
class RadixSort {
 public:
  static constexpr int64_t kFewest = 512;

  RadixSort(int ordered_bits, const TakeSorted<Key>& take) : low_(ordered_bits), take_(take) {}

  /// `spare` has room for the keys, and `first` is their place among all.
  void sort(std::span<Key> keys, Key* spare, int64_t first) const {
    if (keys.empty()) return;
    const int bits = varying_bits(keys);
    if (bits > 0 && std::ssize(keys) > kCached) return sort_buckets(keys, spare, first, bits);
    take_(first, bits > 0 ? sorted_in_cache(keys, spare, bits) : keys);
  }

 private:
  static constexpr int64_t kCached = 1 << 15;

  /// Up to the highest in which any keys differ.
  int varying_bits(std::span<Key> keys) const {
    const int64_t size = std::ssize(keys);
    const int64_t parts = part_count(size);
    std::vector<Key> differences(parts);
    for_each_part(parts, [&](int64_t part) {
      const auto own =
          keys.first(part_begin(part + 1, parts, size)).subspan(part_begin(part, parts, size));
      Key any = 0;
#pragma GCC unroll 4
      for (const Key model = keys[0]; const Key key : own) any |= key ^ model;
      differences[part] = any;
    });
    return width_of(std::ranges::max(differences)) - low_;
  }

  std::span<Key> sorted_in_cache(std::span<Key> keys, Key* spare, int bits) const {
    constexpr int kWidestDigit = 12;
    constexpr int kMostPasses = 3;
    const int widest = std::min<int>(std::bit_width(keys.size()), kWidestDigit);
    const int passes = (bits + widest - 1) / widest;
    if (std::ssize(keys) < kFewest || passes > kMostPasses) return sort_by_comparing(keys), keys;
    std::array<uint32_t, 1 << kWidestDigit> next;
    for (Digit digit{low_, (bits + passes - 1) / passes}; digit.shift < low_ + bits;
         digit.shift += digit.bits) {
      std::fill_n(next.begin(), digit.values(), 0);
      digit.count(keys, next.data());
      std::exclusive_scan(next.begin(), next.begin() + digit.values(), next.begin(), 0U);
      digit.deal</*Prefetches=*/false>(keys, next.data(), spare);
      keys = {std::exchange(spare, keys.data()), keys.size()};
    }
    return keys;
  }

  void sort_buckets(std::span<Key> keys, Key* spare, int64_t first, int bits) const {
    constexpr int kWidestDigit = 10;
    const int width =
        std::min<int>({bits, kWidestDigit, std::bit_width(4 * keys.size() / kCached)});
    const Digit digit{low_ + bits - width, width};
    const std::vector<int64_t> starts = counting_sort(
        std::ssize(keys), digit.values(),
        [&](int64_t begin, int64_t end, int64_t* counts) {
          digit.count(keys.subspan(begin, end - begin), counts);
        },
        [&](int64_t begin, int64_t end, int64_t* next) {
          digit.deal</*Prefetches=*/true>(keys.subspan(begin, end - begin), next, spare);
        });
    // Threads take a bucket each, and then share each of the large ones.
    const auto sort_bucket = [&](int64_t bucket, bool if_large) {
      const std::span own(spare + starts[bucket], spare + starts[bucket + 1]);
      if ((std::ssize(own) >= std::max(2 * kGrain, std::ssize(keys) / 8)) == if_large)
        sort(own, keys.data() + starts[bucket], first + starts[bucket]);
    };
    for_each_part(digit.values(), [&](int64_t bucket) { sort_bucket(bucket, false); });
    for (int64_t bucket = 0; bucket < digit.values(); ++bucket) sort_bucket(bucket, true);
  }

  int low_;
  const TakeSorted<Key>& take_;
};

template <class Key>
void sort_any(std::span<Key> keys, int ordered_bits, const TakeSorted<Key>& take) {
  if (std::ssize(keys) < RadixSort<Key>::kFewest) {
    sort_by_comparing(keys);
    return take(0, keys);
  }
  const Buffer spare = Buffer::allocate(std::ssize(keys), sizeof(Key));
  RadixSort<Key>(ordered_bits, take).sort(keys, spare.data<Key>(), 0);
}

}  // namespace

void sort_keys(std::span<uint64_t> keys, int ordered_bits, const TakeSorted<uint64_t>& take) {
  sort_any(keys, ordered_bits, take);
}

void sort_keys(std::span<__uint128_t> keys, int ordered_bits, const TakeSorted<__uint128_t>& take) {
  sort_any(keys, ordered_bits, take);
}

void sort_keys(std::span<uint64_t> keys) {
  sort_keys(keys, 0, [&](int64_t first, std::span<const uint64_t> sorted) {
    if (sorted.data() != keys.data() + first) std::ranges::copy(sorted, keys.begin() + first);
  });
}

}  // namespace feedmill
