#pragma once

#include "feedmill/transforms/buckets.h"
#include "feedmill/transforms/padding.h"
#include "feedmill/transforms/row_function.h"

namespace feedmill {

struct BucketOptions {
  Padding padding = {};
  /// Bools, like Padding's: the first dimension is padded to the bucket's longest possible length.
  Element pad_to_bucket_boundary = {};
  bool no_padding = false;
  bool drop_remainder = false;
  int64_t max_wait = kDefaultMaxWait;  ///< After so many input rows, a batch is emitted short.
};

/// Padded batches of elements with similar lengths. Bucket `i` takes the lengths from `boundaries[i
/// - 1]` up to `boundaries[i]`, so there is one more batch size than boundaries.
Transform bucket_by_sequence_length(const RowFunction& element_length_func,
                                    const std::vector<int64_t>& boundaries,
                                    const std::vector<int64_t>& batch_sizes,
                                    const BucketOptions& options = {});

}  // namespace feedmill
