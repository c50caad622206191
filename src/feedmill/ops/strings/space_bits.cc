#include "feedmill/ops/strings/space_bits.h"

#include "feedmill/runtime/vector_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "feedmill/ops/strings/space_bits.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace feedmill::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns how many characters it has covered.
size_t mark_spaces(const int8_t* text, size_t size, uint8_t* bits) {
  const hn::ScalableTag<int8_t> d;
  size_t done = 0;
  for (; hn::Lanes(d) >= 8 && done + hn::Lanes(d) <= size; done += hn::Lanes(d)) {
    const auto c = hn::LoadU(d, text + done);
    const auto control = hn::And(hn::Gt(c, hn::Set(d, '\t' - 1)), hn::Lt(c, hn::Set(d, '\r' + 1)));
    hn::StoreMaskBits(d, hn::Or(control, hn::Eq(c, hn::Set(d, ' '))), bits + done / 8);
  }
  return done;
}

}  // namespace feedmill::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
#include "feedmill/ops/strings/ascii.h"

namespace feedmill {

HWY_EXPORT(mark_spaces);

std::vector<uint8_t> space_bits(std::string_view text) {
  std::vector<uint8_t> bits(text.size() / 8 + 16);
  const auto* characters = reinterpret_cast<const int8_t*>(text.data());
  for (size_t i = HWY_DYNAMIC_DISPATCH(mark_spaces)(characters, text.size(), bits.data());
       i < text.size(); ++i) {
    bits[i / 8] |= static_cast<int>(is_ascii_space(text[i])) << (i % 8);
  }
  return bits;
}

}  // namespace feedmill
#endif
