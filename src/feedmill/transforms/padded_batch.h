#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/transforms/padding.h"

namespace feedmill {

struct PaddedBatchOptions {
  Padding padding = {};
  bool drop_remainder = false;
};

/// Like `batch`, after padding each component. Ragged components become dense. Sparse ones stay
/// sparse, and only their dense shape grows.
Transform padded_batch(int64_t batch_size, const PaddedBatchOptions& options = {});

/// Batches one dense or ragged component as a sparse one that has all its values, zeros too. The
/// dense shape is the batch size and then `row_shape`, where kUnknown means the largest size.
Transform sparse_batch(int64_t batch_size, const Shape& row_shape);

}  // namespace feedmill
