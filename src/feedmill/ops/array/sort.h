#pragma once

#include <cstdint>
#include <span>

// Vectorized sorts of keys that hold what decides the order in their high bits.

namespace feedmill {

void sort_keys(std::span<uint64_t> keys);
void sort_keys(std::span<__uint128_t> keys);

}  // namespace feedmill
