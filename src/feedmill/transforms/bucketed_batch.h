#pragma once

#include "feedmill/transforms/buckets.h"
#include "feedmill/transforms/padding.h"
#include "feedmill/transforms/row_function.h"

// Padded batches of elements with similar lengths.
namespace feedmill {

struct BucketOptions {
  Padding padding = {};
  /// Bools, like Padding's: the first dimension is padded to the bucket's longest possible length.
  Element pad_to_bucket_boundary = {};
  bool no_padding = false;
  bool drop_remainder = false;
  int64_t max_wait = kDefaultMaxWait;  ///< After so many input rows, a batch is emitted short.
};

/// Bucket `i` takes the lengths from `boundaries[i - 1]` up to `boundaries[i]`, so there is one
/// more batch size than boundaries.
Transform bucket_by_sequence_length(const RowFunction& element_length_func,
                                    const std::vector<int64_t>& boundaries,
                                    const std::vector<int64_t>& batch_sizes,
                                    const BucketOptions& options = {});

struct TokenOptions {
  /// With it, lengths that round up to the same multiple of this share batches. Without it,
  /// elements keep their order.
  std::optional<int64_t> bucket_width = {};
  int64_t batch_size_multiple = 1;  ///< Holds wherever that many fit, and except at the end.
  Padding padding = {};
  int64_t max_wait = kDefaultMaxWait;
};

/// Batches whose size times their longest length is at most `max_tokens`. A longer element fails.
Transform batch_by_tokens(int64_t max_tokens, const RowFunction& element_length_func,
                          const TokenOptions& options = {});

}  // namespace feedmill
