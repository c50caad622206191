#include "feedmill/ops/array/sort.h"

#include <hwy/contrib/sort/vqsort.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

template <class Key>
void sort_serially(std::span<Key> keys) {
  // Highway's sort aborts on its portable target. Better targets have lower bits.
  static const bool has_vectors = (hwy::SupportedTargets() & (HWY_EMU128 - 1)) != 0;
  if (!has_vectors) return std::sort(keys.begin(), keys.end());
  using SorterKey = std::conditional_t<sizeof(Key) == 8, uint64_t, hwy::uint128_t>;
  thread_local const hwy::Sorter sorter;
  sorter(reinterpret_cast<SorterKey*>(keys.data()), keys.size(), hwy::SortAscending());
}

/// Deals the keys into buckets by splitters from a sample, and sorts each bucket on its own.
template <class Key>
void sort_in_parallel(std::span<Key> keys, int64_t parts) {
  constexpr int64_t kBuckets = 64;
  constexpr int64_t kOversampling = 32;
  const int64_t size = std::ssize(keys);
  std::vector<Key> sample(kBuckets * kOversampling);
  for (int64_t i = 0; i < std::ssize(sample); ++i)
    sample[i] = keys[part_begin(i, std::ssize(sample), size)];
  std::sort(sample.begin(), sample.end());
  std::array<Key, kBuckets> splitters{};
  for (int64_t i = 0; i < kBuckets; ++i) splitters[i] = sample[i * kOversampling];

  const Buffer bucket_memory = Buffer::allocate(size);
  auto* const bucket_of = bucket_memory.data<uint8_t>();
  std::vector<std::array<int64_t, kBuckets>> places(parts);
  const auto for_each_key = [&](const auto& visit) {
    for_each_part(parts, [&](int64_t part) {
      auto own = places[part];
      for (int64_t i = part_begin(part, parts, size), end = part_begin(part + 1, parts, size);
           i < end; ++i)
        visit(i, own);
      places[part] = own;
    });
  };
  for_each_key([&](int64_t i, auto& counts) {
    int64_t bucket = 0;
    for (int64_t half = kBuckets / 2; half > 0; half /= 2)
      bucket += splitters[bucket + half] <= keys[i] ? half : 0;
    ++counts[bucket_of[i] = static_cast<uint8_t>(bucket)];
  });
  std::array<int64_t, kBuckets + 1> starts{};
  for (int64_t bucket = 0, total = 0; bucket < kBuckets; starts[++bucket] = total) {
    for (auto& own : places) total += std::exchange(own[bucket], total);
  }
  const Buffer dealt_memory = Buffer::allocate(size, sizeof(Key));
  Key* const dealt = dealt_memory.data<Key>();
  for_each_key([&](int64_t i, auto& next) { dealt[next[bucket_of[i]]++] = keys[i]; });
  for_each_part(kBuckets, [&](int64_t bucket) {
    const std::span own(dealt + starts[bucket], dealt + starts[bucket + 1]);
    sort_serially(own);
    std::copy(own.begin(), own.end(), keys.begin() + starts[bucket]);
  });
}

template <class Key>
void sort_any(std::span<Key> keys) {
  const int64_t parts = part_count(std::ssize(keys));
  parts > 1 ? sort_in_parallel(keys, parts) : sort_serially(keys);
}

}  // namespace

void sort_keys(std::span<uint64_t> keys) { sort_any(keys); }

void sort_keys(std::span<__uint128_t> keys) { sort_any(keys); }

}  // namespace feedmill
