#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace feedmill {

/// The first `count` bytes, up to 8, as a word. Reads eight all the same.
inline uint64_t word_at(const char* bytes, size_t count) {
  static constexpr std::array<uint64_t, 9> kMasks = {
      0,           0xff,         0xffff,         0xffffff,
      0xffffffff,  0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
      ~uint64_t{0}};
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return word & kMasks[std::min<size_t>(count, 8)];
}

}  // namespace feedmill
