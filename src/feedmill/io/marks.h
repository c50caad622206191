#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// Where certain bytes stand, found with vector code. `places` needs room for one for each byte of
// the text, and kSpareMarks more. The text is under 4 GiB.

namespace feedmill {

inline constexpr int64_t kSpareMarks = 64;

struct MarkCounts {
  int64_t all = 0;
  int64_t of_second = 0;
  int64_t of_third = 0;
};

/// The places of three bytes, which need not differ.
MarkCounts find_marks(std::string_view text, char first, char second, char third, uint32_t* places);

/// Sets bit `i % 64` of `bits[i / 64]` to whether `text[i]` is anything but ASCII white space.
void mark_non_spaces(std::string_view text, uint64_t* bits);
/// The places of the bits that are set. Returns their number.
int64_t find_set_bits(std::span<const uint64_t> bits, uint32_t* places);

/// The places of the bytes below 128, which end protobuf's varints. Returns their number.
int64_t find_varint_ends(std::string_view bytes, uint32_t* places);

}  // namespace feedmill
