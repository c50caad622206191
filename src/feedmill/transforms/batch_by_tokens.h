#pragma once

#include "feedmill/transforms/buckets.h"
#include "feedmill/transforms/padding.h"
#include "feedmill/transforms/row_function.h"

namespace feedmill {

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
