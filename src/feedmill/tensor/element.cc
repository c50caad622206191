#include "feedmill/tensor/element.h"

namespace feedmill {

template class Nest<Spec>;
template class Nest<Value>;

ElementSpec Element::spec() const {
  return map([](const Value& value) { return value.spec(); });
}

int64_t Element::nbytes() const {
  int64_t bytes = 0;
  for (const Value& value : leaves()) bytes += value.nbytes();
  return bytes;
}

std::string to_string(const ElementSpec& spec) {
  return spec.structure().to_string([&](size_t leaf) { return to_string(spec.leaves()[leaf]); });
}

}  // namespace feedmill
