#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/io/lines.h"

namespace feedmill {

struct TextLineOptions {
  int64_t max_line_bytes = kDefaultMaxLineBytes;
};

/// The lines of plain or zstd files, named by paths or glob patterns, as strings without their line
/// ends. A file that cannot be read to its end gives one failed element, and the next file follows.
Dataset TextLineDataset(const std::vector<std::string>& filenames,
                        const TextLineOptions& options = {});

}  // namespace feedmill
