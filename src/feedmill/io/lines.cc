#include "feedmill/io/lines.h"

#include <algorithm>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

constexpr int64_t kReadBytes = 256 << 10;
constexpr size_t kHeadBytes = 64 << 10;
constexpr size_t kNowhere = std::string_view::npos;

}  // namespace

Array Text::split(std::vector<int64_t>& starts) const {
  const std::string_view text(bytes.data<char>(), size);
  constexpr int64_t kTypicalLineBytes = 64;
  ArrayBuilder lines(DType::string, size / kTypicalLineBytes, size);
  const bool has_returns = terminator == '\n' && text.find('\r') != kNowhere;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find(terminator, begin), text.size());
    const std::string_view line = text.substr(begin, end - begin);
    if (has_returns) {  // TensorFlow drops them wherever they stand.
      const int64_t length = std::ssize(line) - std::count(line.begin(), line.end(), '\r');
      if (length == 0 && end == text.size()) break;
      std::remove_copy(line.begin(), line.end(), lines.extend_string(length), '\r');
    } else {
      lines.append_string(line);
    }
    starts.push_back(offset + static_cast<int64_t>(begin));
    begin = end + 1;
  }
  return lines.finish();
}

LineReader::LineReader(std::unique_ptr<InputStream> stream, int64_t offset, int64_t max_line_bytes)
    : stream_(std::move(stream)), max_line_bytes_(max_line_bytes) {
  read_head();
  consume(std::clamp<int64_t>(offset - offset_, 0, end_ - begin_));
  if (offset > offset_) stream_->skip(offset - std::exchange(offset_, offset));
}

void LineReader::read_head() {
  while (held().size() < kHeadBytes && held().find('\n') == kNowhere && read_more()) {
  }
  const std::string_view head = held().substr(0, kHeadBytes);
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    throw data_error("the file starts with the byte-order mark of UTF-16; convert it to UTF-8");
  }
  if (head.starts_with("\xef\xbb\xbf")) consume(3);
  if (head.find('\n') == kNowhere && head.find('\r') != kNowhere) terminator_ = '\r';
}

bool LineReader::read_more() {
  if (end_ == capacity_) {  // Lines that were given keep the old buffer.
    const std::string_view rest = held();
    capacity_ = std::max(kReadBytes, 2 * std::ssize(rest));
    Buffer fresh = Buffer::allocate(capacity_);
    rest.copy(fresh.data<char>(), rest.size());
    buffer_ = std::move(fresh);
    end_ -= std::exchange(begin_, 0);
  }
  const int64_t got =
      stream_->read(std::span(buffer_.data<char>() + end_, std::min(capacity_ - end_, kReadBytes)));
  end_ += got;
  return got > 0;
}

void LineReader::consume(int64_t count) {
  begin_ += count;
  offset_ += count;
}

Text LineReader::give(int64_t count) {
  Text text{buffer_.advanced(begin_), count, offset_, terminator_};
  consume(count);
  return text;
}

std::optional<Text> LineReader::next() {
  for (size_t searched = 0;;) {
    // Only lines that end this early are given, so none that is too long can be among them.
    const std::string_view allowed = held().substr(0, static_cast<size_t>(max_line_bytes_) + 1);
    if (allowed.find(terminator_, searched) != kNowhere) {
      return give(static_cast<int64_t>(allowed.rfind(terminator_)) + 1);
    }
    if (std::ssize(allowed) > max_line_bytes_) {
      throw data_error("the line is longer than max_line_bytes, which is {}", max_line_bytes_);
    }
    searched = allowed.size();
    if (!read_more()) break;
  }
  if (held().empty()) return std::nullopt;
  return give(end_ - begin_);
}

Array read_lines(const std::string& path) {
  ArrayBuilder lines(DType::string);
  try {
    LineReader reader(open_input(path), 0, kDefaultMaxLineBytes);
    std::vector<int64_t> starts;
    while (const auto text = reader.next()) lines.append(text->split(starts));
  } catch (Error& error) {
    error.set_path(path);
    error.add_context(path);
    throw;
  }
  return lines.finish();
}

}  // namespace feedmill
