#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The input's elements, and then those of `other`, which may differ only in their sizes.
Transform concatenate(const Dataset& other);

}  // namespace feedmill
