#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Like `batch`, but dense components become ragged up to their last dimension of unknown size.
Transform ragged_batch(int64_t batch_size, bool drop_remainder = false);

}  // namespace feedmill
