#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Tuples of an int64 that counts from `start`, and the element.
Transform enumerate(int64_t start = 0);

}  // namespace feedmill
