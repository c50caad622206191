#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/sources/file_format.h"
#include "feedmill/sources/filenames.h"

namespace feedmill {

/// The first bytes of a file's text, which the reader holds.
struct FileHead {
  std::string path;
  std::shared_ptr<RecordReader> reader;
  char terminator;

  /// The whole lines among them that are records.
  std::vector<std::string_view> lines(LineSyntax syntax) const;
};

/// The files that a reader was given, on their way to becoming its dataset.
class FileSet {
 public:
  /// Throws if a pattern matches nothing.
  FileSet(const Filenames& filenames, ReadOptions options);

  /// Whether the first file can be read more than once, unlike a pipe.
  bool can_sample() const;
  /// About a megabyte from the start of the first files that have any text.
  std::vector<FileHead> heads(const std::string& encoding, int64_t max_line_bytes) const;

  Dataset read(FileFormat format) const;

 private:
  std::vector<std::string> first_paths() const;

  std::optional<Dataset> names_;
  std::vector<std::string> paths_;
  ReadOptions options_;
};

}  // namespace feedmill
