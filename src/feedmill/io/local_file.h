#pragma once

#include <stop_token>
#include <string>

#include "feedmill/io/input_stream.h"
#include "feedmill/runtime/error.h"

namespace feedmill {

/// The error of the system call that has just failed to "open" or "read" a file.
Error file_error(std::string_view action);

/// Throws std::system_error if that errno says that the host is out of descriptors, ports or
/// memory.
void throw_if_exhausted(int code, std::string_view what_was_opened);

/// What tells any change to a file.
struct FileStamp {
  int64_t size = -1;     ///< Negative for a pipe, or a path that names nothing.
  int64_t modified = 0;  ///< In nanoseconds, like the next.
  int64_t changed = 0;
  uint64_t inode = 0;

  static FileStamp of(const std::string& path);
  bool operator==(const FileStamp&) const = default;
};

std::string to_string(const FileStamp& stamp);

/// The bytes of a file or pipe, as they are stored. A file that is written to meanwhile is an
/// error.
class LocalFile : public InputStream {
 public:
  /// A wait for a pipe ends with an error once `stop` is requested.
  LocalFile(const std::string& path, std::stop_token stop);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override;

  int64_t read(std::span<char> into) override;
  void skip(int64_t count) override;

  // As it was when it was opened.
  const FileStamp& stamp() const { return stamp_; }
  int64_t size() const { return stamp_.size; }

  // These are safe from many threads.

  /// Fills `into`, or throws.
  void read_at(int64_t offset, std::span<char> into) const;
  /// Fills `into` if that takes no waiting for the disk, and else asks the disk for it.
  bool try_read_at(int64_t offset, std::span<char> into) const;
  void check_unchanged() const;

 private:
  int descriptor_;
  std::stop_token stop_;
  FileStamp stamp_;
  int64_t position_ = 0;
};

}  // namespace feedmill
