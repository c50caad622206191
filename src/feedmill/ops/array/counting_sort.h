#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "feedmill/runtime/parallel.h"

namespace feedmill {

/// A stable sort of `size` items into buckets, on several threads. For shares of the items, it
/// calls `count(begin, end, counters)`, which adds 1 to the counter of each one's bucket. It then
/// calls `deal(begin, end, counters)`, which finds there each one's place, and adds 1 again.
/// Returns where each bucket starts, and where the last ends.
template <class Count, class Deal>
std::vector<int64_t> counting_sort(int64_t size, int64_t buckets, const Count& count,
                                   const Deal& deal) {
  const int64_t stride = buckets + 16;  // Keeps the shares' counters in cache lines of their own.
  const int64_t shares = std::clamp<int64_t>(size / stride / 16, 1, part_count(size));
  std::vector<int64_t> counters(shares * stride);
  const auto for_each_share = [&](const auto& visit) {
    for_each_part(shares, [&](int64_t share) {
      visit(part_begin(share, shares, size), part_begin(share + 1, shares, size),
            &counters[share * stride]);
    });
  };
  for_each_share(count);
  std::vector<int64_t> starts(buckets + 1);
  for (int64_t bucket = 0, total = 0; bucket < buckets; starts[++bucket] = total) {
    for (int64_t share = 0; share < shares; ++share)
      total += std::exchange(counters[share * stride + bucket], total);
  }
  for_each_share(deal);
  return starts;
}

}  // namespace feedmill
