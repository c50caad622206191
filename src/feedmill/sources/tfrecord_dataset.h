#pragma once

#include "feedmill/serialization/tfrecord.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

struct TFRecordOptions {
  int64_t max_record_bytes = kDefaultMaxRecordBytes;
};

/// The records of TFRecord files, as strings, with both checksums verified. A damaged record fails
/// alone, and a damaged length ends its file.
Dataset TFRecordDataset(const Filenames& filenames, const TFRecordOptions& options = {},
                        const ReadOptions& reading = {});

}  // namespace feedmill
