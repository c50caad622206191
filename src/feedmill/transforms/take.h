#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The first `count` elements, or all if that is -1.
Transform take(int64_t count);

}  // namespace feedmill
