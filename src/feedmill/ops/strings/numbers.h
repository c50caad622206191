#pragma once

#include <fast_float/fast_float.h>

#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

#include "feedmill/ops/strings/ascii.h"

// Decimal numbers in text.

namespace feedmill {

/// Nothing unless all the text is one number. As in TensorFlow, it may have a plus sign and white
/// space around it.
template <class T>
std::optional<T> parse_number(std::string_view text, char point = '.') {
  text = stripped(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  const char* const end = text.data() + text.size();
  T number{};
  if constexpr (std::is_integral_v<T>) {
    const auto result = std::from_chars(text.data(), end, number);
    if (result.ec == std::errc() && result.ptr == end) return number;
  } else {
    const auto result = fast_float::from_chars_advanced(
        text.data(), end, number, fast_float::parse_options(fast_float::general, point));
    if (result.ec != std::errc::invalid_argument && result.ptr == end) return number;
  }
  return std::nullopt;
}

/// Up to eight characters as one word, so that they are read without a branch for each.
class Digits {
 public:
  /// Requires a length from 1 to 8. Reads eight bytes all the same.
  Digits(const char* text, uint64_t length) : word_(at(text).word_ << (64 - 8 * length)) {}
  static Digits at(const char* text) {
    Digits digits;
    std::memcpy(&digits.word_, text, sizeof(word_));
    digits.word_ ^= kOnes * '0';
    return digits;
  }

  bool are_all_digits() const { return others() == 0; }
  /// The place of the first character that is no digit, or 8.
  int first_other() const { return std::countr_zero(others()) / 8; }

  /// Takes that first character out, and gives the number of those after it.
  int remove_first_other() {
    const uint64_t before = ((others() & -others()) >> 7) - 1;
    const int after = 7 - first_other();
    word_ = (word_ & before) << 8 | (word_ & ~before << 8);
    return after;
  }

  /// Requires that all are digits.
  uint64_t value() const {
    const uint64_t pairs = (word_ * (10 << 8 | 1)) >> 8 & 0x00ff00ff00ff00ff;
    const uint64_t fours = (pairs * (100 << 16 | 1)) >> 16 & 0x0000ffff0000ffff;
    return (fours * (uint64_t{10000} << 32 | 1)) >> 32;
  }

 private:
  static constexpr uint64_t kOnes = 0x0101010101010101;

  Digits() = default;
  uint64_t others() const { return (word_ | (word_ + kOnes * (127 - 9))) & kOnes * 128; }

  uint64_t word_ = 0;
};

/// Reads the short, plain numbers that most fields are, and returns false for all other text. It
/// may read 16 bytes past the text's start.
template <class T>
[[gnu::always_inline]] inline bool parse_short_number(const char* text, uint64_t length, char point,
                                                      T& number) {
  const bool is_negative = *text == '-' && std::is_signed_v<T>;
  text += static_cast<int>(is_negative);
  length -= static_cast<int>(is_negative);
  if constexpr (std::is_integral_v<T>) {
    uint64_t high = 0;
    if (length - 1 >= 8) [[unlikely]] {
      if (length - 1 >= 16 || !Digits(text, length - 8).are_all_digits()) return false;
      high = Digits(text, length - 8).value() * 100'000'000;
      text += std::exchange(length, 8) - 8;
    }
    const Digits digits(text, length);
    const uint64_t sign = -static_cast<uint64_t>(is_negative);
    number = static_cast<T>(((high + digits.value()) ^ sign) - sign);
    return digits.are_all_digits();
  } else {
    static constexpr std::array<double, 16> kDivisors = {
        1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, -1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6, -1e7};
    if (length - 1 >= 8) return false;
    Digits digits(text, length);
    int decimals = 0;
    if (!digits.are_all_digits()) {
      decimals = digits.remove_first_other();
      if (text[length - 1 - decimals] != point || length == 1) return false;
    }
    // Both numbers are exact, and too short for a second rounding, to float, to change the result.
    number = static_cast<T>(static_cast<double>(static_cast<int64_t>(digits.value())) /
                            kDivisors[decimals + 8 * static_cast<int>(is_negative)]);
    return digits.are_all_digits();
  }
}

}  // namespace feedmill
