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

// A Feistel network on two digits whose radixes multiply to just over the size. Each round goes
// over all numbers, which keeps the multipliers busy.
template <size_t Count>
void Permutation::encipher(int64_t* numbers) const {
  std::array<uint64_t, Count> high;
  std::array<uint64_t, Count> low;
  const int low_bits = low_bits_;
  const uint64_t radix = high_radix_;
  for (size_t i = 0; i < Count; ++i) {
    high[i] = numbers[i] >> low_bits;
    low[i] = numbers[i] - (high[i] << low_bits);
  }
  for (size_t round = 0; round < round_keys_.size(); round += 2) {
    const uint64_t first_key = round_keys_[round];
    const uint64_t second_key = round_keys_[round + 1];
    for (size_t i = 0; i < Count; ++i) {
      const uint64_t sum = high[i] + scale_to(round_function(low[i], first_key), radix);
      high[i] = std::min(sum, sum - radix);
      low[i] ^= round_function(high[i], second_key) >> (64 - low_bits);
    }
  }
  for (size_t i = 0; i < Count; ++i)
    numbers[i] = static_cast<int64_t>((high[i] << low_bits) + low[i]);
}

void Permutation::apply(std::span<int64_t> positions) const {
  if (size_ <= kLargestTable) {
    for (int64_t& position : positions) position = table_[position];
    return;
  }
  constexpr size_t kAtOnce = 32;
  size_t done = 0;
  for (; done + kAtOnce <= positions.size(); done += kAtOnce) encipher<kAtOnce>(&positions[done]);
  for (; done < positions.size(); ++done) encipher<1>(&positions[done]);
  for (int64_t& position : positions) {
    while (static_cast<uint64_t>(position) >= size_) encipher<1>(&position);
  }
}

}  // namespace feedmill
