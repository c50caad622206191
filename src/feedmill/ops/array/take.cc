#include "feedmill/ops/array/take.h"

#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

template <size_t Bytes>
void take_words(const std::byte* in, Dims places, std::byte* out) {
  static constexpr std::array<std::byte, Bytes> kZero{};
  for (const int64_t place : places) {
    std::memcpy(out, place == kNowhere ? kZero.data() : in + place * Bytes, Bytes);
    out += Bytes;
  }
}

}  // namespace

Array take(const Array& values, Dims places, int64_t width) {
  const DType dtype = values.dtype();
  const int64_t size = checked_multiply(std::ssize(places), width);
  const int64_t typical_bytes = values.nbytes() / std::max<int64_t>(values.size(), 1);
  ArrayBuilder out(dtype, size,
                   dtype == DType::string ? size * std::min<int64_t>(typical_bytes, 64) : 0);
  switch (is_plain(dtype) ? width * item_size(dtype) : 0) {
    case 4:
      take_words<4>(values.data(), places, out.extend(size));
      break;
    case 8:
      take_words<8>(values.data(), places, out.extend(size));
      break;
    case 16:
      take_words<16>(values.data(), places, out.extend(size));
      break;
    default:
      const Array zero = Array::zero(dtype);
      for (const int64_t place : places) {
        place == kNowhere ? out.append_copies(zero, 0, width)
                          : out.append(values, place * width, width);
      }
  }
  return out.finish();
}

}  // namespace feedmill
