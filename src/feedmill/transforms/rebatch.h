#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// `unbatch`, and then `batch` with each of the sizes in turn.
Transform rebatch(const std::vector<int64_t>& batch_sizes, bool drop_remainder = false);

}  // namespace feedmill
