#include "feedmill/ops/random/permutation.h"

#include <bit>
#include <numeric>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/random/permutation.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

HWY_INLINE uint64_t round_function(uint64_t half, uint64_t key) {
  const uint64_t spread = (half ^ key) * 0xbf58476d1ce4e5b9;
  return (spread ^ (spread >> 32)) * 0x94d049bb133111eb;
}

/// `scale_to` for a bound up to 2^32, in products that vector code has.
HWY_INLINE uint64_t scale_to_small(uint64_t bits, uint64_t bound) {
  return ((bits >> 32) * bound + ((bits & 0xffffffff) * bound >> 32)) >> 32;
}

// A Feistel network on two digits whose radixes multiply to just over the size. Each round goes
// over many numbers, which keeps the multipliers busy.
void encipher(std::span<int64_t> numbers, int low_bits, uint64_t radix,
              std::span<const uint64_t> keys) {
  constexpr size_t kAtOnce = 128;
  std::array<uint64_t, kAtOnce> high;
  std::array<uint64_t, kAtOnce> low;
  for (size_t count = 0; !numbers.empty(); numbers = numbers.subspan(count)) {
    count = std::min(kAtOnce, numbers.size());
    for (size_t i = 0; i < count; ++i) {
      high[i] = numbers[i] >> low_bits;
      low[i] = numbers[i] - (high[i] << low_bits);
    }
    for (size_t round = 0; round < keys.size(); round += 2) {
      const uint64_t first_key = keys[round];
      const uint64_t second_key = keys[round + 1];
      for (size_t i = 0; i < count; ++i) {
        const uint64_t sum = high[i] + scale_to_small(round_function(low[i], first_key), radix);
        high[i] = sum < radix ? sum : sum - radix;
      }
      for (size_t i = 0; i < count; ++i)
        low[i] ^= round_function(high[i], second_key) >> (64 - low_bits);
    }
    for (size_t i = 0; i < count; ++i)
      numbers[i] = static_cast<int64_t>((high[i] << low_bits) + low[i]);
  }
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {
namespace {

constexpr uint64_t kLargestTable = 4096;

HWY_EXPORT(encipher);

}  // namespace

Permutation::Permutation(int64_t size, const RandomStream& random) : size_(size) {
  if (size_ <= kLargestTable) {
    table_.resize(size_);
    std::ranges::iota(table_, 0);
    for (uint64_t i = 1; i < size_; ++i) std::swap(table_[i], table_[random.below(i + 1, i)]);
    return;
  }
  low_bits_ = std::bit_width(size_) / 2;
  high_radix_ = ((size_ - 1) >> low_bits_) + 1;
  for (size_t i = 0; i < round_keys_.size(); ++i) round_keys_[i] = random.bits(i);
}

void Permutation::apply(std::span<int64_t> positions) const {
  if (size_ <= kLargestTable) {
    for (int64_t& position : positions) position = table_[position];
    return;
  }
  const auto encipher = [this](std::span<int64_t> numbers) {
    HWY_DYNAMIC_DISPATCH(encipher)(numbers, low_bits_, high_radix_, round_keys_);
  };
  encipher(positions);
  for (int64_t& position : positions) {
    while (static_cast<uint64_t>(position) >= size_) encipher({&position, 1});
  }
}

}  // namespace feedmill
#endif
