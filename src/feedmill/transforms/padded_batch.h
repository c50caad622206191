#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Both nests follow the element's structure. None, or a missing field, means the default.
struct PaddedBatchOptions {
  /// A dimension of kUnknown, the default, is padded to the largest size in the batch.
  Nest<Shape> padded_shapes = {};
  /// Scalars; zeros and empty strings by default. A bare one serves all components below it.
  Element padding_values = {};
  bool drop_remainder = false;
};

/// Like `batch`, after padding each component at the end of each dimension. Ragged components
/// become dense, and sparse ones stay sparse. An element larger than its padded shape is an error.
Transform padded_batch(int64_t batch_size, const PaddedBatchOptions& options = {});

}  // namespace feedmill
