#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

namespace feedmill {

/// One of some items that need not be aligned.
template <class T>
T item_at(const void* items, int64_t place = 0) {
  T item{};
  std::memcpy(&item, static_cast<const char*>(items) + place * sizeof(T), sizeof(T));
  return item;
}

/// The first `count` bytes, up to 8, as a word. Reads eight all the same.
inline uint64_t word_at(const char* bytes, size_t count) {
  static constexpr std::array<uint64_t, 9> kMasks = {
      0,           0xff,         0xffff,         0xffffff,
      0xffffffff,  0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
      ~uint64_t{0}};
  return item_at<uint64_t>(bytes) & kMasks[std::min<size_t>(count, 8)];
}

}  // namespace feedmill
