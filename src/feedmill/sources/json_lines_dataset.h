#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/serialization/features.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

struct JsonLinesOptions {
  /// Those to read, in this order; by default all that the first lines have.
  Features columns = {};
  Defaults defaults = {};
  std::string encoding = {};
  int64_t max_line_bytes = kDefaultMaxLineBytes;
};

/// A dict for each line's JSON object. Objects inside are dicts too, and lists are ragged.
Dataset JsonLinesDataset(const Filenames& filenames, const JsonLinesOptions& options = {},
                         const ReadOptions& reading = {});

}  // namespace feedmill
