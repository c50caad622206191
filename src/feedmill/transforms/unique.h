#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Leaves out the elements that have come before, bit for bit. It keeps a 128-bit hash of each that
/// it gives, and states hold those.
Transform unique();

}  // namespace feedmill
