#pragma once

#include "feedmill/io/local_file.h"
#include "feedmill/io/records.h"

namespace feedmill {

/// Where each record of a plain file starts. docs/files.md has the stored format.
struct OffsetIndex {
  std::vector<int64_t> starts = {};  ///< One more than there are records.
  LineNumbers lines = {};

  int64_t size() const { return std::ssize(starts) - 1; }
};

/// A file's index in the user's cache folder. That is only a saving, so nothing here throws: an
/// index that is missing, out of date or damaged is built again.
class StoredIndex {
 public:
  /// `framing` tells one way to cut the file from another.
  StoredIndex(const std::string& path, const std::string& framing, const FileStamp& stamp);

  std::optional<OffsetIndex> load() const;
  void store(const OffsetIndex& index) const;

 private:
  std::string location_;  // Empty if the user has no cache folder.
  std::string subject_;
  int64_t file_size_;
};

std::string encode_offset_index(const OffsetIndex& index, const std::string& subject);
/// Throws unless the bytes are an index of that subject, inside a file of that size.
OffsetIndex decode_offset_index(std::string_view bytes, const std::string& subject,
                                int64_t file_size);

}  // namespace feedmill
