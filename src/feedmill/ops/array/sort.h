#pragma once

#include <cstdint>
#include <functional>
#include <span>

// Sorts of keys that hold what decides the order in their high bits.

namespace feedmill {

/// Gets the sorted keys from place `first` on, while they are in the cache, on any thread.
template <class Key>
using TakeSorted = std::function<void(int64_t first, std::span<const Key> keys)>;

/// Keys that differ only in their lowest `ordered_bits` must rise already. They then come in one
/// piece. `keys` is left in no order.
void sort_keys(std::span<uint64_t> keys, int ordered_bits, const TakeSorted<uint64_t>& take);
void sort_keys(std::span<__uint128_t> keys, int ordered_bits, const TakeSorted<__uint128_t>& take);

/// Leaves the keys sorted in their own memory.
void sort_keys(std::span<uint64_t> keys);

}  // namespace feedmill
