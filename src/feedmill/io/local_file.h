#pragma once

#include "feedmill/io/input_stream.h"
#include "feedmill/runtime/error.h"

namespace feedmill {

/// The error of the system call that has just failed to "open" or "read" a file.
Error file_error(std::string_view action);

/// The bytes of a file or pipe, as they are stored.
class LocalFile : public InputStream {
 public:
  LocalFile(const std::string& path, std::stop_token stop);
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() override;

  /// The first `count` bytes, or all if there are fewer. They are still to be read.
  std::string_view peek(int64_t count);
  int64_t read(std::span<char> into) override;
  void skip(int64_t count) override;
  std::string read_to_end();

  /// As it was when it was opened; negative for a pipe.
  int64_t size() const { return size_at_open_; }
  /// Fills `into`, or throws. Safe from many threads.
  void read_at(int64_t offset, std::span<char> into) const;

 private:
  int64_t read_descriptor(std::span<char> into);

  int descriptor_;
  std::stop_token stop_;
  int64_t size_at_open_ = -1;  // Negative for a pipe.
  int64_t position_ = 0;       // Of the descriptor.
  std::string peeked_;
};

}  // namespace feedmill
