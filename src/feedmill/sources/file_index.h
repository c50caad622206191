#pragma once

#include <mutex>

#include "feedmill/engine/count.h"
#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/serialization/offset_index.h"
#include "feedmill/sources/file_format.h"

namespace feedmill {

struct IndexedFile {
  const std::string* name;  ///< For origins.
  FileStamp stamp;
  OffsetIndex index = {{0}};
  std::shared_ptr<const Decoder> decoder = {};
  std::optional<Error> damage = {};  ///< One failed element, after the records.
};

/// The indexes of some files, as those were at one time.
struct IndexedFiles {
  std::vector<std::shared_ptr<const IndexedFile>> files;
  std::vector<int64_t> first_elements = {0};  ///< One more than there are files.
};

/// Indexes local files on first need, and again when they change. Safe from many threads.
class FileIndex {
 public:
  explicit FileIndex(std::shared_ptr<const Files> files) : files_(std::move(files)) {}

  /// Unknown if a file is compressed.
  int64_t count(const Count::Question& question);
  /// Those that were last counted.
  std::shared_ptr<const IndexedFiles> latest();

 private:
  int64_t count_all(bool is_strict);
  /// Looks at every `stride`th file. A few spare most compressed datasets the try at an index.
  bool are_plain(int64_t stride);
  std::shared_ptr<const IndexedFiles> refreshed();

  std::shared_ptr<const Files> files_;
  ForkSafeMutex mutex_;  // Never held while reading.
  bool may_be_plain_ = true;
  int64_t plain_stride_ = kNoLimit;  // The least that has been looked at.
  std::shared_ptr<const IndexedFiles> latest_;
};

}  // namespace feedmill
