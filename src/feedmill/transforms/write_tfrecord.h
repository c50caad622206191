#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct WriteOptions {
  /// Above 1, element `i` goes to the file `path-0000k-of-0000n` with `k = i % n`.
  int64_t num_shards = 1;
  /// "GZIP", "ZLIB", "ZSTD" or "". By default, what a path that ends in .gz, .zz or .zst says.
  std::optional<std::string> compression = {};
};

/// The files that `write_tfrecord` writes.
std::vector<std::string> shard_paths(const std::string& path, int64_t num_shards);

/// Writes the dataset's epoch 0: strings as they are, and dicts as tf.Examples. The files appear
/// once all are whole. Throws the error of any element that fails.
void write_tfrecord(const Dataset& dataset, const std::string& path,
                    const WriteOptions& options = {});

/// A dataset without elements that does that when it is read, for callers that must stay
/// responsive.
Dataset writing_tfrecord(const Dataset& dataset, const std::string& path,
                         const WriteOptions& options = {});

}  // namespace feedmill
