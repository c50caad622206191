#include "feedmill/io/marks.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/io/marks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#ifndef FEEDMILL_PLACES_IN_BYTE
#define FEEDMILL_PLACES_IN_BYTE
namespace feedmill {

/// For each byte, the places of its bits.
constexpr auto kPlacesInByte = [] {
  std::array<std::array<uint8_t, 8>, 256> places{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) places[byte][count++] = bit;
    }
  }
  return places;
}();

}  // namespace feedmill
#endif

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// A bit for each of 64 bytes that passes the test.
template <class Test>
HWY_INLINE uint64_t bits_of(const int8_t* bytes, const Test& test) {
  const hn::CappedTag<int8_t, 64> d;
  uint64_t bits = 0;
  for (size_t at = 0; at < 64; at += hn::Lanes(d)) {
    uint64_t part = 0;
    hn::StoreMaskBits(d, test(d, hn::LoadU(d, bytes + at)), reinterpret_cast<uint8_t*>(&part));
    bits |= part << at;
  }
  return bits;
}

struct Equals {
  template <class D, class V>
  HWY_INLINE auto operator()(D d, V bytes) const {
    return hn::Eq(bytes, hn::Set(d, wanted));
  }
  int8_t wanted;
};

struct IsBelow128 {
  template <class D, class V>
  HWY_INLINE auto operator()(D d, V bytes) const {
    return hn::Gt(bytes, hn::Set(d, -1));
  }
};

struct IsControl {
  template <class D, class V>
  HWY_INLINE auto operator()(D d, V bytes) const {
    return hn::Eq(hn::And(bytes, hn::Set(d, -' ')), hn::Zero(d));
  }
};

struct IsNoSpace {
  template <class D, class V>
  HWY_INLINE auto operator()(D d, V bytes) const {
    const auto is_control =
        hn::And(hn::Gt(bytes, hn::Set(d, '\t' - 1)), hn::Lt(bytes, hn::Set(d, '\r' + 1)));
    return hn::Not(hn::Or(is_control, hn::Eq(bytes, hn::Set(d, ' '))));
  }
};

/// Writes more places than there are: a mispredicted exit from a loop costs more.
HWY_INLINE uint32_t* write_places(uint64_t bits, uint32_t base, uint32_t* out) {
  constexpr size_t kFew = 4;
  uint32_t* const end = out + hwy::PopCount(bits);
  if (end <= out + kFew) {
#pragma GCC unroll 4
    for (size_t i = 0; i < kFew; ++i, bits &= bits - 1)
      out[i] = base + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | uint64_t{1} << 63);
    return end;
  }
  const hn::CappedTag<uint32_t, 8> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  auto first = hn::Set(d, base);
#pragma GCC unroll 8
  for (int shift = 0; shift < 64; shift += 8) {
    const uint8_t byte = bits >> shift;
    for (size_t at = 0; at < 8; at += hn::Lanes(d))
      hn::StoreU(hn::Add(first, hn::PromoteTo(d, hn::LoadU(d8, &kPlacesInByte[byte][at]))), d,
                 out + at);
    out += hwy::PopCount(byte);
    first = hn::Add(first, hn::Set(d, 8));
  }
  return end;
}

/// The bits of the 64 bytes from `at` on, as far as they are in the text.
template <class Test>
HWY_INLINE uint64_t marks_at(std::string_view text, size_t at, const Test& test) {
  // Another core has read the text, and the CPU does not fetch ahead past the end of a page.
  constexpr size_t kPrefetchBytes = 2048;
  const auto* bytes = reinterpret_cast<const int8_t*>(text.data() + at);
  __builtin_prefetch(bytes + kPrefetchBytes);
  if (HWY_LIKELY(text.size() - at >= 64)) return bits_of(bytes, test);
  std::array<int8_t, 64> tail{};
  std::memcpy(tail.data(), bytes, text.size() - at);
  return bits_of(tail.data(), test) & ((uint64_t{1} << (text.size() - at)) - 1);
}

/// Returns how many bytes pass.
template <class Test>
HWY_INLINE int64_t write_marks(std::string_view text, Test test, uint64_t* bits) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); at += 64)
    count += hwy::PopCount(*bits++ = marks_at(text, at, test));
  return static_cast<int64_t>(count);
}

int64_t write_equal(std::string_view text, int8_t wanted, uint64_t* bits) {
  return write_marks(text, Equals{wanted}, bits);
}

void write_controls(std::string_view text, uint64_t* bits) { write_marks(text, IsControl(), bits); }

void write_non_spaces(std::string_view text, uint64_t* bits) {
  write_marks(text, IsNoSpace(), bits);
}

int64_t place_set_bits(std::span<const uint64_t> bits, uint32_t* places) {
  uint32_t* out = places;
  for (size_t word = 0; word < bits.size(); ++word) out = write_places(bits[word], 64 * word, out);
  return out - places;
}

void subtract_bits(std::span<const uint64_t> bits, std::span<uint32_t> places) {
  std::vector<uint32_t> before(bits.size());
  for (size_t word = 1; word < bits.size(); ++word)
    before[word] = before[word - 1] + hwy::PopCount(bits[word - 1]);
  for (uint32_t& place : places) {
    const uint64_t earlier = (uint64_t{1} << place % 64) - 1;
    place -= before[place / 64] + hwy::PopCount(bits[place / 64] & earlier);
  }
}

/// Copies so much at once that one step mostly does.
HWY_INLINE char* copy_stretch(const char* from, size_t size, char* out) {
  const hn::CappedTag<uint8_t, 64> d;
  size_t done = 0;
  do {
#pragma GCC unroll 8
    for (size_t at = 0; at < Buffer::kSlack; at += hn::Lanes(d)) {
      hn::StoreU(hn::LoadU(d, reinterpret_cast<const uint8_t*>(from) + done + at), d,
                 reinterpret_cast<uint8_t*>(out) + done + at);
    }
  } while ((done += Buffer::kSlack) < size);
  return out + size;
}

void copy_between(std::string_view text, std::span<const uint32_t> places, char* out) {
  size_t from = 0;
  for (const uint32_t place : places) {
    out = copy_stretch(text.data() + from, place - from, out);
    from = place + 1;
  }
  copy_stretch(text.data() + from, text.size() - from, out);
}

int64_t place_varint_ends(std::string_view bytes, uint32_t* places) {
  uint32_t* out = places;
  for (size_t at = 0; at < bytes.size(); at += 64)
    out = write_places(marks_at(bytes, at, IsBelow128()), at, out);
  return out - places;
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(write_equal);
HWY_EXPORT(write_controls);
HWY_EXPORT(copy_between);
HWY_EXPORT(subtract_bits);
HWY_EXPORT(place_varint_ends);
HWY_EXPORT(write_non_spaces);
HWY_EXPORT(place_set_bits);

int64_t mark_byte(std::string_view text, char wanted, uint64_t* bits) {
  return HWY_DYNAMIC_DISPATCH(write_equal)(text, static_cast<int8_t>(wanted), bits);
}

void mark_controls(std::string_view text, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(write_controls)(text, bits);
}

void mark_non_spaces(std::string_view text, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(write_non_spaces)(text, bits);
}

int64_t find_set_bits(std::span<const uint64_t> bits, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(place_set_bits)(bits, places);
}

void subtract_earlier_bits(std::span<const uint64_t> bits, std::span<uint32_t> places) {
  HWY_DYNAMIC_DISPATCH(subtract_bits)(bits, places);
}

void copy_without(std::string_view text, std::span<const uint32_t> places, char* out) {
  HWY_DYNAMIC_DISPATCH(copy_between)(text, places, out);
}

int64_t find_varint_ends(std::string_view bytes, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(place_varint_ends)(bytes, places);
}

}  // namespace feedmill
#endif
