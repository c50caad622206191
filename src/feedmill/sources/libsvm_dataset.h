#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

struct LibsvmOptions {
  /// The size of `features`. By default, each row's ends after its largest index.
  std::optional<int64_t> num_features = {};
  std::optional<bool> multilabel = {};  ///< By default, whether the first lines show that.
  DType dtype = DType::float32;
  std::string encoding = {};
  int64_t max_line_bytes = kDefaultMaxLineBytes;
};

/// Dicts of a `label`, sparse `features` with their indices as they are written, and a `qid` if the
/// lines have one.
Dataset LibsvmDataset(const Filenames& filenames, const LibsvmOptions& options = {},
                      const ReadOptions& reading = {});

}  // namespace feedmill
