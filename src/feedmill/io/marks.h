#pragma once

#include <cstdint>
#include <span>
#include <string_view>

// Where certain bytes stand, found with vector code. Bit `i % 64` of `bits[i / 64]` stands for
// `text[i]`, and those past the text's end are 0. `places` needs room for one for each byte of the
// text, and kSpareMarks more. The text is under 4 GiB.

namespace feedmill {

inline constexpr int64_t kSpareMarks = 64;

/// Marks that byte, and returns how often it occurs.
int64_t mark_byte(std::string_view text, char wanted, uint64_t* bits);
/// Marks the bytes below the space.
void mark_controls(std::string_view text, uint64_t* bits);
/// Marks anything but ASCII white space.
void mark_non_spaces(std::string_view text, uint64_t* bits);

/// The places of the bits that are set. Returns their number.
int64_t find_set_bits(std::span<const uint64_t> bits, uint32_t* places);

/// Moves each place to where it is once the bytes whose bits are set have been taken out.
void subtract_earlier_bits(std::span<const uint64_t> bits, std::span<uint32_t> places);

/// Copies the text but for the bytes at those places. Reads and writes Buffer::kSlack bytes more.
void copy_without(std::string_view text, std::span<const uint32_t> places, char* out);

/// The places of the bytes below 128, which end protobuf's varints. Returns their number.
int64_t find_varint_ends(std::string_view bytes, uint32_t* places);

}  // namespace feedmill
