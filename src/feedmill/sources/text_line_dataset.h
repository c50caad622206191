#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

struct TextLineOptions {
  /// If given, lines are converted to UTF-8; else their bytes are kept.
  std::string encoding = {};
  int64_t max_line_bytes = kDefaultMaxLineBytes;
};

/// The lines of text files, as strings without their line ends.
Dataset TextLineDataset(const Filenames& filenames, const TextLineOptions& options = {},
                        const ReadOptions& reading = {});

}  // namespace feedmill
