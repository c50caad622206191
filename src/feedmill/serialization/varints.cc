#include "feedmill/serialization/varints.h"

#include <array>

#include "feedmill/io/marks.h"
#include "feedmill/runtime/vector_targets.h"
#include "feedmill/serialization/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/serialization/varints.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

// The compiler vectorizes these loops for each target.

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

constexpr uint64_t kHighBits = 0x8080808080808080;

/// Replaces each word by the varint that it starts with, as far as the word goes. Returns whether
/// any goes further.
HWY_INLINE bool decode_words(std::span<uint64_t> words) {
  uint64_t continued = 0;
  for (uint64_t& word : words) {
    const uint64_t ends = ~word & kHighBits;
    const uint64_t own = word & (ends ^ (ends - 1));
    continued |= own;
    uint64_t bits = own & ~kHighBits;
    bits -= (bits & 0x7f007f007f007f00) >> 1;
    bits = (bits & 0x00003fff00003fff) | (bits & 0x3fff00003fff0000) >> 2;
    word = (bits & 0xfffffff) | (bits >> 32) << 28;
  }
  return continued >> 63 != 0;
}

HWY_INLINE int64_t count_ends(std::string_view bytes) {
  constexpr size_t kCounted = 224;  // Few enough to be counted in vectors of bytes.
  int64_t total = 0;
  for (size_t at = 0; at < bytes.size(); at += kCounted) {
    uint8_t count = 0;
    for (const char byte : bytes.substr(at, kCounted))
      count += static_cast<int8_t>(byte) >= 0 ? 1 : 0;
    total += count;
  }
  return total;
}

/// Adds the ninth and tenth bytes of those that have any. False if one has more.
HWY_INLINE bool add_tails(const char* bytes, std::span<const uint32_t> ends, uint64_t* values) {
  uint32_t begin = 0;
  for (size_t i = 0; i < ends.size(); begin = ends[i++] + 1) {
    const uint32_t size = ends[i] + 1 - begin;
    if (size > 10) return false;
    const uint64_t tail = word_at(bytes + begin + 8, size > 8 ? size - 8 : 0);
    values[i] |= ((tail & 0x7f) | (tail >> 8) << 7) << 56;
  }
  return true;
}

std::optional<Array> decode_packed(const Array& packed, std::span<int64_t> splits) {
  constexpr int64_t kStep = 2048;
  const std::string_view bytes(packed.data<char>(), packed.size());
  Array values = Array::allocate(DType::int64, count_ends(bytes));
  std::array<uint32_t, kStep + kSpareMarks> ends;
  std::array<uint16_t, kStep + 1> values_before;
  auto split = splits.begin();
  for (int64_t at = 0, done = 0; at < std::ssize(bytes);) {
    const int64_t count = find_varint_ends(bytes.substr(at, kStep), ends.data());
    auto* const out = values.mutable_data<uint64_t>() + done;
    uint32_t begin = values_before[0] = 0;
    for (int64_t i = 0; i < count; ++i) {
      out[i] = item_at<uint64_t>(bytes.data() + at + begin);
      begin = ends[i] + 1;
      values_before[begin] = i + 1;
    }
    if (count == 0 || (decode_words({out, out + count}) &&
                       !add_tails(bytes.data() + at, std::span(ends).first(count), out)))
      return std::nullopt;
    for (; split != splits.end() && *split <= at + begin; ++split)
      *split = done + values_before[*split - at];
    at += begin;
    done += count;
  }
  return values;
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(decode_packed);

std::optional<Array> decode_varints(const Array& packed, std::span<int64_t> splits) {
  return HWY_DYNAMIC_DISPATCH(decode_packed)(packed, splits);
}

}  // namespace feedmill
#endif
