#pragma once

#include "feedmill/sources/filenames.h"

namespace feedmill {

struct FixedLengthOptions {
  int64_t header_bytes = 0;
  int64_t footer_bytes = 0;
  bool is_plain = false;  ///< For files that happen to start like compressed ones.
};

/// Strings of `record_bytes` each. Bytes that are left over before the footer are an error.
Dataset FixedLengthRecordDataset(const Filenames& filenames, int64_t record_bytes,
                                 const FixedLengthOptions& options = {},
                                 const ReadOptions& reading = {});

}  // namespace feedmill
