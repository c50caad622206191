#pragma once

#include "feedmill/engine/dataset.h"

// A cache gives its input's epoch 0 in every epoch, and computes it once.
namespace feedmill {

/// In memory. What has been read is kept, even if that is only a part.
Transform cache();

struct FileCacheOptions {
  /// Stands for what the callables and generators before the cache do, which it cannot see. Needed
  /// unless each has a version of its own.
  std::string version = {};
};

/// In a block file, which is written by the first pass that reads the input from start to end. It
/// is used only while the pipeline and its sources are the same, and else is written again.
Transform cache(const std::string& path, const FileCacheOptions& options = {});

/// The same in a folder, which keeps a file for each pipeline and state of its sources.
Transform snapshot(const std::string& folder, const FileCacheOptions& options = {});

}  // namespace feedmill
