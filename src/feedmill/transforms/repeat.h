#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The input `count` times, or for ever if that is -1. Each pass is a new epoch for the input.
/// Repeating for ever ends after a pass without elements.
Transform repeat(int64_t count = -1);

}  // namespace feedmill
