#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct ShuffleOptions {
  /// Without it, the order is a permutation of the whole input, which must be indexable. With it,
  /// elements mix as in a buffer of that many, and up to twice as many are held; four times, if
  /// that is under 32 MiB.
  std::optional<int64_t> buffer_size = {};
  /// Without it, one is drawn now, and saved states carry it.
  std::optional<int64_t> seed = {};
  bool reshuffle_each_iteration = true;
};

/// The elements in an order that depends only on the seed, the epoch and the buffer size.
Transform shuffle(const ShuffleOptions& options = {});

}  // namespace feedmill
