#pragma once

#include <optional>
#include <vector>

#include "feedmill/io/input_stream.h"
#include "feedmill/tensor/array.h"

namespace feedmill {

inline constexpr int64_t kDefaultMaxLineBytes = int64_t{256} << 20;

/// Whole lines of a file. Only the last line of a file may lack its terminator.
struct Text {
  Buffer bytes;
  int64_t size = 0;
  int64_t offset = 0;  ///< Of the first byte, in the decompressed file.
  char terminator = '\n';

  /// The lines, without line feeds and carriage returns. `starts` gets the offset of each.
  Array split(std::vector<int64_t>& starts) const;
};

/// Cuts a file into runs of whole lines. A UTF-8 byte-order mark is passed over, and carriage
/// returns end the lines of a file that starts with some of them and 64 KiB without a line feed.
class LineReader {
 public:
  /// `offset` is 0 or the start of a line.
  LineReader(std::unique_ptr<InputStream> stream, int64_t offset, int64_t max_line_bytes);

  /// Blocks. Gives nothing at the end of the file.
  std::optional<Text> next();
  /// Where the first line that has not been given starts.
  int64_t offset() const { return offset_; }

 private:
  std::string_view held() const {
    return {buffer_.data<char>() + begin_, buffer_.data<char>() + end_};
  }
  bool read_more();
  void read_head();
  void consume(int64_t count);
  Text give(int64_t count);

  std::unique_ptr<InputStream> stream_;
  int64_t max_line_bytes_;
  Buffer buffer_;
  int64_t begin_ = 0;
  int64_t end_ = 0;
  int64_t capacity_ = 0;
  int64_t offset_ = 0;
  char terminator_ = '\n';
};

/// All lines of a small file.
Array read_lines(const std::string& path);

}  // namespace feedmill
