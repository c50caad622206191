#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

enum class PackMode : uint8_t {
  concat,    ///< End to end, cut wherever a row is full. A cut starts a new segment.
  next_fit,  ///< Whole and in order, for as long as they fit.
  best_fit,  ///< Whole. Of each `buffer_size` elements, the longest go first, each where it fits
             ///< best.
};

/// What becomes of an element that is longer than a row, unless the mode is `concat`.
enum class Overflow : uint8_t { error, truncate, drop };

struct PackOptions {
  PackMode mode;
  Overflow overflow = Overflow::error;
  int64_t buffer_size = 1024;
};

/// Packs dicts of dense sequences into rows of `length`, which is one number or a dict with one for
/// each field, and fills them up with zeros. The fields of an element go into the same row. Each
/// gains the int32 fields `<key>_segment_ids`, from 1 and with 0 for padding, and
/// `<key>_positions`.
Transform pack(const Nest<int64_t>& length, const PackOptions& options);

}  // namespace feedmill
