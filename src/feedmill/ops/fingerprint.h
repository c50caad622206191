#pragma once

#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/element.h"

namespace feedmill {

/// A hash of the values that is the same in any process. Variants do not count.
uint64_t fingerprint(const Array& values);

/// The spec and a hash of each part, taken over its first and last `sample` values.
std::string fingerprint(const Element& element, int64_t sample = kNoLimit);

}  // namespace feedmill
