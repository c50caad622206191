#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "feedmill/runtime/streaming.h"

// Copying many blocks of one size, which is then looked at once and not for each. These touch no
// byte outside the blocks, and use the best vector code that this CPU runs.

namespace feedmill {

/// `count` blocks of `bytes` bytes, each a step in bytes after the one before.
struct Blocks {
  const std::byte* from;
  int64_t from_step;
  std::byte* to;
  int64_t to_step;
  int64_t bytes;
  int64_t count;
};

void copy_blocks(const Blocks& blocks);

constexpr bool is_word(int64_t bytes) {
  return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
}

/// Fills each block with copies of the one word of `width` bytes that is its source.
void fill_blocks(const Blocks& blocks, int64_t width);

inline constexpr int64_t kLargestGatheredBlock = 4096;

/// Writes the `bytes` bytes from `from + place * unit` on for each place, end to end, and zeros for
/// a negative place.
void gather_blocks(const std::byte* from, int64_t unit, std::span<const int64_t> places,
                   int64_t bytes, std::byte* to);

}  // namespace feedmill
