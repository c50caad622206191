#pragma once

#include <algorithm>

#include "feedmill/io/records.h"

namespace feedmill {

inline constexpr int64_t kMostTileRows = 1024;

/// The records from `first` on that stay in cache while they are read a column at a time.
inline Array tile_from(const Array& records, int64_t first) {
  constexpr int64_t kBytes = 16 << 10;
  constexpr int64_t kFewRows = 16;
  const int64_t rows =
      std::max(records_within(records, first, kBytes),
               std::min(kFewRows, records_within(records, first, kFewRows * kBytes)));
  return records.slice(first, std::clamp<int64_t>(rows, 1, kMostTileRows));
}

}  // namespace feedmill
