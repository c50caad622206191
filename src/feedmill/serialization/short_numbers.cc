#include "feedmill/serialization/short_numbers.h"

#include <array>
#include <type_traits>

#include "feedmill/runtime/vector_targets.h"
#include "feedmill/serialization/words.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/serialization/short_numbers.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

namespace hn = hwy::HWY_NAMESPACE;

using WordTag = hn::CappedTag<uint64_t, 8>;
using Words = hn::Vec<WordTag>;

HWY_INLINE Words all(uint64_t word) { return hn::Set(WordTag(), word); }
HWY_INLINE Words all_bytes(uint8_t byte) { return all(uint64_t{0x0101010101010101} * byte); }

/// The number that each word's eight digits make, of which the first is its lowest byte.
HWY_INLINE Words value_of(Words digits) {
  const hn::Repartition<uint16_t, WordTag> d16;
  const hn::Repartition<uint32_t, WordTag> d32;
  const auto pairs =
      hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, digits), hn::Set(d16, 10 << 8 | 1)));
  const auto fours =
      hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, pairs), hn::Set(d32, 100 << 16 | 1)));
  return hn::Add(hn::MulEven(fours, hn::Set(d32, 10000)),
                 hn::ShiftRight<32>(hn::BitCast(WordTag(), fours)));
}

/// Takes each word's first decimal mark out. Gives ten to the power of the digits after it, or 1.
HWY_INLINE Words remove_point(Words& digits, char point) {
  const hn::Repartition<uint8_t, WordTag> d8;
  const auto is_point = hn::Eq(hn::BitCast(d8, digits), hn::Set(d8, point ^ '0'));
  const Words points = hn::And(hn::BitCast(WordTag(), hn::VecFromMask(d8, is_point)), all_bytes(1));
  const Words first = hn::AndNot(hn::Sub(points, all(1)), points);
  const auto has_none = hn::Eq(first, all(0));
  const Words before = hn::Sub(first, all(1));
  const Words joined = hn::Or(hn::ShiftLeft<8>(hn::And(digits, before)),
                              hn::And(digits, hn::ShiftLeft<8>(hn::Not(before))));
  digits = hn::IfThenElse(has_none, digits, joined);
  // A 1 in the point's place, with zeros around it, spells the divisor.
  return hn::IfThenElse(has_none, all(1), value_of(first));
}

/// Requires integers below 2^52.
HWY_INLINE auto as_doubles(Words integers) {
  const hn::Rebind<double, WordTag> d;
  return hn::Sub(hn::BitCast(d, hn::Or(integers, all(0x4330000000000000))), hn::Set(d, 0x1p52));
}

/// `words` start with fields of those lengths. Returns which of them it has read.
template <class T>
HWY_INLINE auto read_words(Words words, Words lengths, char point, T* out) {
  const hn::Repartition<uint8_t, WordTag> d8;
  const hn::RebindToSigned<WordTag> di;
  const Words sign = hn::VecFromMask(WordTag(), hn::Eq(hn::And(words, all(0xff)), all('-')));
  Words digits = hn::Xor(hn::Xor(words, all_bytes('0')), hn::And(sign, all('-' ^ '0')));
  digits = hn::Shl(digits, hn::And(hn::Sub(all(64), hn::ShiftLeft<3>(lengths)), all(63)));
  Words count = hn::Add(lengths, sign);
  if constexpr (std::is_integral_v<T>) {
    hn::StoreU(hn::BitCast(di, hn::Sub(hn::Xor(value_of(digits), sign), sign)), di, out);
  } else {
    const hn::Rebind<double, WordTag> d;
    const Words given = digits;
    const Words divisors = remove_point(digits, point);
    count = hn::Add(count, hn::VecFromMask(WordTag(), hn::Ne(given, digits)));
    const auto numbers = hn::Or(hn::Div(as_doubles(value_of(digits)), as_doubles(divisors)),
                                hn::BitCast(d, hn::ShiftLeft<63>(sign)));
    if constexpr (std::is_same_v<T, float>) {
      const hn::Rebind<float, WordTag> df;
      hn::StoreU(hn::DemoteTo(df, numbers), df, out);
    } else {
      hn::StoreU(numbers, d, out);
    }
  }
  // Each of these is 0 if all bytes are digits, there is one at least, and eight bytes at most.
  const Words no_digits =
      hn::BitCast(WordTag(), hn::SaturatedSub(hn::BitCast(d8, digits), hn::Set(d8, 9)));
  const Words sizes = hn::ShiftRight<3>(hn::Or(hn::Sub(count, all(1)), hn::Sub(lengths, all(1))));
  return hn::Eq(hn::Or(no_digits, sizes), all(0));
}

template <class T>
HWY_INLINE int64_t read_fields(FieldsInText fields, char point, T* numbers, uint16_t* others) {
  const WordTag d;
  const auto lanes = static_cast<int64_t>(hn::Lanes(d));
  std::array<uint64_t, kMostShortNumbers + 8> words;
  std::array<uint64_t, kMostShortNumbers + 8> lengths;
  for (int64_t row = 0; row < fields.rows; ++row, fields.bounds += fields.stride) {
    const uint32_t begin = fields.bounds[0] + 1;
    words[row] = item_at<uint64_t>(fields.text + begin);
    lengths[row] = fields.bounds[1] - begin;
  }
  hn::StoreU(all('0'), d, &words[fields.rows]);
  hn::StoreU(all(1), d, &lengths[fields.rows]);
  uint16_t* other = others;
  for (int64_t row = 0; row < fields.rows; row += lanes) {
    const auto is_read =
        read_words(hn::LoadU(d, &words[row]), hn::LoadU(d, &lengths[row]), point, numbers + row);
    if (HWY_LIKELY(hn::AllTrue(d, is_read))) continue;
    uint64_t left = 0;
    hn::StoreMaskBits(d, hn::Not(is_read), reinterpret_cast<uint8_t*>(&left));
    for (; left != 0; left &= left - 1) *other++ = row + hwy::Num0BitsBelowLS1Bit_Nonzero64(left);
  }
  return other - others;
}

#else

/// Without vectors, the caller's own loop is faster.
template <class T>
int64_t read_fields(const FieldsInText& fields, char /*point*/, T* /*numbers*/, uint16_t* others) {
  for (int64_t row = 0; row < fields.rows; ++row) others[row] = row;
  return fields.rows;
}

#endif

int64_t read_int64s(const FieldsInText& fields, char point, int64_t* numbers, uint16_t* others) {
  return read_fields(fields, point, numbers, others);
}

int64_t read_floats(const FieldsInText& fields, char point, float* numbers, uint16_t* others) {
  return read_fields(fields, point, numbers, others);
}

int64_t read_doubles(const FieldsInText& fields, char point, double* numbers, uint16_t* others) {
  return read_fields(fields, point, numbers, others);
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace feedmill {

HWY_EXPORT(read_int64s);
HWY_EXPORT(read_floats);
HWY_EXPORT(read_doubles);

int64_t parse_short_numbers(const FieldsInText& fields, char point, int64_t* numbers,
                            uint16_t* others) {
  return HWY_DYNAMIC_DISPATCH(read_int64s)(fields, point, numbers, others);
}

int64_t parse_short_numbers(const FieldsInText& fields, char point, float* numbers,
                            uint16_t* others) {
  return HWY_DYNAMIC_DISPATCH(read_floats)(fields, point, numbers, others);
}

int64_t parse_short_numbers(const FieldsInText& fields, char point, double* numbers,
                            uint16_t* others) {
  return HWY_DYNAMIC_DISPATCH(read_doubles)(fields, point, numbers, others);
}

}  // namespace feedmill
#endif
