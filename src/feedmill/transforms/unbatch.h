#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The slices of each element along its first dimension, in which its components must agree.
Transform unbatch();

}  // namespace feedmill
