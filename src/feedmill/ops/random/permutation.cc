#include "feedmill/ops/random/permutation.h"

#include <bit>
#include <numeric>

namespace feedmill {
namespace {

constexpr uint64_t kLargestTable = 4096;

uint64_t round_function(uint64_t half, uint64_t key) {
  const uint64_t spread = (half ^ key) * 0xbf58476d1ce4e5b9;
  return (spread ^ (spread >> 32)) * 0x94d049bb133111eb;
}

}  // namespace

Permutation::Permutation(int64_t size, const RandomStream& random) : size_(size) {
  if (size_ <= kLargestTable) {
    table_.resize(size_);
    std::iota(table_.begin(), table_.end(), 0);
    for (uint64_t i = 1; i < size_; ++i) std::swap(table_[i], table_[random.below(i + 1, i)]);
    return;
  }
  low_bits_ = static_cast<int>(std::bit_width(size_)) / 2;
  high_radix_ = ((size_ - 1) >> low_bits_) + 1;
  for (size_t i = 0; i < round_keys_.size(); ++i) round_keys_[i] = random.bits(i);
}

// A Feistel network on two digits whose radixes multiply to just over the size.
inline uint64_t Permutation::encipher(uint64_t x) const {
  uint64_t high = x >> low_bits_;
  uint64_t low = x - (high << low_bits_);
  for (size_t round = 0; round < round_keys_.size(); round += 2) {
    high += scale_to(round_function(low, round_keys_[round]), high_radix_);
    high = std::min(high, high - high_radix_);
    low ^= round_function(high, round_keys_[round + 1]) >> (64 - low_bits_);
  }
  return (high << low_bits_) + low;
}

void Permutation::apply(std::span<int64_t> positions) const {
  if (size_ <= kLargestTable) {
    for (int64_t& position : positions) position = table_[position];
    return;
  }
  for (int64_t& position : positions) {
    uint64_t index = encipher(position);
    while (index >= size_) index = encipher(index);
    position = static_cast<int64_t>(index);
  }
}

}  // namespace feedmill
