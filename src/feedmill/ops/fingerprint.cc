#include "feedmill/ops/fingerprint.h"

#include <farmhash.h>

#include "feedmill/ops/random/hash.h"

namespace feedmill {

uint64_t fingerprint(const Array& values) {
  if (is_plain(values.dtype())) return util::Fingerprint64(values.data<char>(), values.nbytes());
  uint64_t hash = 0;
  for (int64_t i = 0; i < values.size() && values.dtype() == DType::string; ++i) {
    const std::string_view text = values.string_at(i);
    hash = scramble(hash + util::Fingerprint64(text.data(), text.size()));
  }
  return hash;
}

std::string fingerprint(const Element& element, int64_t sample) {
  std::string text = to_string(element.spec());
  for (const Value& value : element.leaves()) {
    for (const Tensor& part : value.parts()) {
      const int64_t head = std::min(part.size(), sample);
      const int64_t tail = std::min(part.size() - head, sample);
      text += fmt::format(" {:x}{:x}", fingerprint(part.values().slice(0, head)),
                          fingerprint(part.values().slice(part.size() - tail, tail)));
    }
  }
  return text;
}

}  // namespace feedmill
