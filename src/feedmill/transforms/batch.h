#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct BatchOptions {
  bool drop_remainder = false;
};

/// Stacks consecutive elements along a new first dimension. Dense components must agree in shape,
/// sparse ones get the largest dense shape, and ragged ones gain a ragged dimension.
Transform batch(int64_t batch_size, const BatchOptions& options = {});

}  // namespace feedmill
