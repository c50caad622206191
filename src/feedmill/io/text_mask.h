#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "feedmill/io/marks.h"

// Reading a text's syntax 64 bytes at a time, with a bit for each byte and no branch.

namespace feedmill {

/// Rising places in a text.
struct Places {
  std::unique_ptr<uint32_t[]> memory;
  std::span<const uint32_t> all;
};

/// A bit for each byte of a text that is under 4 GiB.
class TextMask {
 public:
  /// Its words are yet to be written.
  explicit TextMask(std::string_view text)
      : size_((text.size() + 63) / 64), words_(std::make_unique_for_overwrite<uint64_t[]>(size_)) {}
  TextMask(std::string_view text, char wanted) : TextMask(text) {
    found_ = mark_byte(text, wanted, data());
  }

  /// How often the wanted byte occurs, and those of the masks that were added.
  int64_t found() const { return found_; }
  size_t word_count() const { return size_; }
  uint64_t* data() { return words_.get(); }
  const uint64_t* data() const { return words_.get(); }
  uint64_t& operator[](size_t word) { return data()[word]; }
  uint64_t operator[](size_t word) const { return data()[word]; }
  bool has(size_t place) const { return (data()[place / 64] >> place % 64 & 1) != 0; }

  void add(const TextMask& other) {
    for (size_t word = 0, end = size_; word < end; ++word) data()[word] |= other[word];
    found_ += other.found_;
  }

  /// Of the bits that are set, which must be no more than were found, or than `most`.
  Places places() const { return places(found_); }
  Places places(int64_t most) const {
    auto memory = std::make_unique_for_overwrite<uint32_t[]>(most + kSpareMarks);
    uint32_t* const first = memory.get();
    return {std::move(memory), {first, first + find_set_bits({data(), size_}, first)}};
  }

 private:
  size_t size_;
  std::unique_ptr<uint64_t[]> words_;
  int64_t found_ = 0;
};

// These take the words of a mask in order.

/// Marks the byte after each that is marked.
struct Successors {
  uint64_t operator()(uint64_t bits) { return bits << 1 | std::exchange(carry, bits >> 63); }

  uint64_t carry = 0;  ///< 1 if the next word's first byte is one.
};

/// Given quotes, marks each stretch from an opening one to just before the closing one.
struct QuotedStretches {
  uint64_t operator()(uint64_t bits) {
#pragma GCC unroll 6
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    bits ^= -is_open;
    is_open = bits >> 63;
    return bits;
  }

  uint64_t is_open = 0;  ///< Or 1.
};

}  // namespace feedmill
