#pragma once

#include <string>

#include "feedmill/io/records.h"

// Records that are lines of text.

namespace feedmill {

inline constexpr int64_t kDefaultMaxLineBytes = int64_t{256} << 20;

/// Which lines make a record.
struct LineSyntax {
  char terminator = '\n';
  int64_t max_bytes = kDefaultMaxLineBytes;
  /// If given, a line of only these characters is no record.
  std::optional<std::string> filler = {};
  char comment = 0;    ///< If set, neither is one that goes on with this.
  char delimiter = 0;  ///< If set, the fields between these may be quoted, and then span lines.
};

/// Throws, naming the limit, if the line is longer.
[[gnu::always_inline]] inline void check_line_length(int64_t length, int64_t max_bytes,
                                                     std::string_view hint = "") {
  if (length > max_bytes)
    throw data_error("the line is longer than max_line_bytes, which is {}{}", max_bytes, hint);
}

std::unique_ptr<Cutter> line_cutter(const LineSyntax& syntax);

/// The records of a text that starts on that line, up to any damage.
Cuts whole_lines(std::string_view text, bool is_last, const LineSyntax& syntax, int64_t line = 1);

/// Passes over a UTF-8 byte-order mark, and gives the character that ends the lines: a carriage
/// return if the first 64 KiB have some and no line feed. Throws for UTF-16 and UTF-32.
char start_text(RecordReader& reader);

/// A record up to its first terminator, less a carriage return before that.
inline std::string_view first_line(std::string_view record, char terminator) {
  record = record.substr(0, record.find(terminator));
  return record.substr(0, record.size() - (record.ends_with('\r') ? 1 : 0));
}

/// Lines without their terminators. As in TensorFlow, all carriage returns are dropped.
Array bare_lines(const Array& framed, char terminator);

/// All lines of a small file.
Array read_lines(const std::string& path);

}  // namespace feedmill
