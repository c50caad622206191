#pragma once

#include <array>
#include <span>
#include <vector>

#include "feedmill/ops/random/hash.h"

namespace feedmill {

/// A random order of [0, size), any part of which can be computed in constant time and memory.
class Permutation {
 public:
  Permutation(int64_t size, const RandomStream& random);

  /// Replaces each position, which must be below the size, by the index that stands there.
  void apply(std::span<int64_t> positions) const;

 private:
  uint64_t size_;
  std::vector<uint16_t> table_;  // For small sizes, where a cipher's bias would show.
  int low_bits_ = 0;
  uint64_t high_radix_ = 1;
  std::array<uint64_t, 6> round_keys_{};
};

}  // namespace feedmill
