#pragma once

#include <variant>

#include "feedmill/engine/dataset.h"
#include "feedmill/io/file_system.h"

// What all readers of files take.

namespace feedmill {

/// Paths, glob patterns and URLs, or a dataset of them. Compression is recognized from the content.
/// A file that cannot be read to its end gives one failed element, and the next file follows. Plain
/// local files that are not named by a dataset are indexable.
struct Filenames {
  Filenames(std::string name) : names(std::vector{std::move(name)}) {}
  Filenames(const char* name) : Filenames(std::string(name)) {}
  Filenames(std::vector<std::string> names) : names(std::move(names)) {}
  Filenames(std::initializer_list<std::string> names) : names(std::vector(names)) {}
  Filenames(Dataset names) : names(std::move(names)) {}

  std::variant<std::vector<std::string>, Dataset> names;
};

struct ReadOptions {
  /// Above 1, so many files take turns with one record each, as in tf.data.
  int64_t num_parallel_reads = 1;
  FileSystemPtr file_system = {};  ///< For URLs, in place of each scheme's default.
};

/// The names of the files that match, in sorted order for each pattern. It is indexable.
Dataset list_files(const std::vector<std::string>& patterns, const FileSystemPtr& file_system = {});

}  // namespace feedmill
