#include "feedmill/io/marks.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/io/marks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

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

struct IsNoSpace {
  template <class D, class V>
  HWY_INLINE auto operator()(D d, V bytes) const {
    const auto is_control =
        hn::And(hn::Gt(bytes, hn::Set(d, '\t' - 1)), hn::Lt(bytes, hn::Set(d, '\r' + 1)));
    return hn::Not(hn::Or(is_control, hn::Eq(bytes, hn::Set(d, ' '))));
  }
};

/// Writes `Count` places whether or not there are so many: a mispredicted exit costs more.
template <int Count>
HWY_INLINE void write_some(uint64_t& bits, uint32_t base, uint32_t* out) {
#pragma GCC unroll 16
  for (int i = 0; i < Count; ++i) {
    out[i] = base + hwy::Num0BitsBelowLS1Bit_Nonzero64(bits | uint64_t{1} << 63);
    bits &= bits - 1;
  }
}

HWY_INLINE uint32_t* write_places(uint64_t bits, uint32_t base, uint32_t* out) {
  uint32_t* const end = out + hwy::PopCount(bits);
  write_some<4>(bits, base, out);
  for (out += 4; out < end; out += 12) write_some<12>(bits, base, out);
  return end;
}

/// The bits of the 64 bytes from `at` on. `marks_in(bytes, valid)` gives those that are in the
/// text.
template <class MarksIn>
HWY_INLINE uint64_t marks_at(std::string_view text, size_t at, MarksIn& marks_in) {
  const auto* bytes = reinterpret_cast<const int8_t*>(text.data() + at);
  if (HWY_LIKELY(text.size() - at >= 64)) return marks_in(bytes, ~uint64_t{0});
  std::array<int8_t, 64> tail{};
  std::memcpy(tail.data(), bytes, text.size() - at);
  return marks_in(tail.data(), (uint64_t{1} << (text.size() - at)) - 1);
}

template <class MarksIn>
HWY_INLINE int64_t collect(std::string_view text, uint32_t* places, MarksIn& marks_in) {
  uint32_t* out = places;
  // Another core has read the text, and the CPU does not fetch ahead past the end of a page.
  constexpr size_t kPrefetchBytes = 2048;
  for (size_t at = 0; at < text.size(); at += 64) {
    __builtin_prefetch(text.data() + at + kPrefetchBytes);
    out = write_places(marks_at(text, at, marks_in), at, out);
  }
  return out - places;
}

struct ThreeBytes {
  HWY_INLINE uint64_t operator()(const int8_t* bytes, uint64_t valid) {
    const uint64_t seconds = bits_of(bytes, second) & valid;
    const uint64_t thirds = bits_of(bytes, third) & valid;
    counts.of_second += static_cast<int64_t>(hwy::PopCount(seconds));
    counts.of_third += static_cast<int64_t>(hwy::PopCount(thirds));
    return (bits_of(bytes, first) & valid) | seconds | thirds;
  }
  Equals first, second, third;
  MarkCounts counts = {};
};

template <class Test>
struct Passing {
  HWY_INLINE uint64_t operator()(const int8_t* bytes, uint64_t valid) const {
    return bits_of(bytes, Test()) & valid;
  }
};

void write_non_spaces(std::string_view text, uint64_t* bits) {
  Passing<IsNoSpace> marks;
  for (size_t at = 0; at < text.size(); at += 64) *bits++ = marks_at(text, at, marks);
}

int64_t mark_set_bits(std::span<const uint64_t> bits, uint32_t* places) {
  uint32_t* out = places;
  for (size_t word = 0; word < bits.size(); ++word) out = write_places(bits[word], 64 * word, out);
  return out - places;
}

MarkCounts mark_three(std::string_view text, int8_t first, int8_t second, int8_t third,
                      uint32_t* places) {
  ThreeBytes marks{{first}, {second}, {third}};
  const int64_t all = collect(text, places, marks);
  return {all, marks.counts.of_second, marks.counts.of_third};
}

int64_t mark_varint_ends(std::string_view bytes, uint32_t* places) {
  Passing<IsBelow128> marks;
  return collect(bytes, places, marks);
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(mark_three);
HWY_EXPORT(mark_varint_ends);
HWY_EXPORT(write_non_spaces);
HWY_EXPORT(mark_set_bits);

void mark_non_spaces(std::string_view text, uint64_t* bits) {
  HWY_DYNAMIC_DISPATCH(write_non_spaces)(text, bits);
}

int64_t find_set_bits(std::span<const uint64_t> bits, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(mark_set_bits)(bits, places);
}

MarkCounts find_marks(std::string_view text, char first, char second, char third,
                      uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(mark_three)(text, static_cast<int8_t>(first),
                                          static_cast<int8_t>(second), static_cast<int8_t>(third),
                                          places);
}

int64_t find_varint_ends(std::string_view bytes, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(mark_varint_ends)(bytes, places);
}

}  // namespace feedmill
#endif
