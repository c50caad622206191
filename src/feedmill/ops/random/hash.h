#pragma once

#include <cstdint>

// Saved states depend on these bits: changing one changes every seeded order.

namespace feedmill {

/// What a stream of random draws is for, so that one seed gives unrelated streams.
enum class Purpose : uint8_t {
  exact_shuffle = 1,
  streaming_shuffle = 2,
  split = 3,
  uniform = 4,
  normal = 5,
  shuffle_value = 6,
  sample = 7,
  resample = 8,
  nested_epoch = 9,
  nested_seeds = 10,
};

/// A bijection in which each input bit affects each output bit (SplitMix64's finalizer).
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// `bits / 2^64`, scaled to [0, bound).
constexpr uint64_t scale_to(uint64_t bits, uint64_t bound) {
  return static_cast<uint64_t>((static_cast<__uint128_t>(bits) * bound) >> 64);
}

/// Random draws that are a pure function of their position.
class RandomStream {
 public:
  constexpr RandomStream(uint64_t seed, Purpose purpose, uint64_t epoch)
      : key_(draw(draw(draw(0, seed), static_cast<uint64_t>(purpose)), epoch)) {}

  constexpr uint64_t bits(uint64_t position) const { return draw(key_, position); }
  constexpr uint64_t below(uint64_t bound, uint64_t position) const {
    return scale_to(bits(position), bound);
  }

  /// In [0, 1).
  constexpr double fraction(uint64_t position) const {
    return static_cast<double>(bits(position) >> 11) * 0x1p-53;
  }
  /// The draws that belong to one position alone.
  constexpr RandomStream at(uint64_t position) const { return RandomStream(bits(position)); }

 private:
  explicit constexpr RandomStream(uint64_t key) : key_(key) {}

  static constexpr uint64_t draw(uint64_t key, uint64_t position) {
    return scramble(key + (position + 1) * 0x9e3779b97f4a7c15);
  }

  uint64_t key_;
};

}  // namespace feedmill
