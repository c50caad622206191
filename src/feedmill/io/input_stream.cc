#include "feedmill/io/input_stream.h"

#include <array>
#include <vector>

namespace feedmill {

constexpr size_t kScratchBytes = 1 << 16;

void InputStream::skip(int64_t count) {
  std::vector<char> scratch(kScratchBytes);
  while (count > 0) {
    const int64_t got = read(std::span(scratch).first(std::min(count, std::ssize(scratch))));
    if (got == 0) throw data_error("the file ends {} bytes before the saved position", count);
    count -= got;
  }
}

std::string InputStream::read_to_end() {
  std::string bytes;
  std::array<char, kScratchBytes> scratch;
  while (const int64_t got = read(scratch)) bytes.append(scratch.data(), got);
  return bytes;
}

std::string_view PeekableStream::peek(int64_t count) {
  int64_t filled = std::ssize(peeked_);
  peeked_.resize(std::max(count, filled));
  for (int64_t got = 1; filled < count && got > 0; filled += got)
    got = inner_->read(std::span(peeked_).subspan(filled));
  peeked_.resize(filled);
  return std::string_view(peeked_).substr(0, count);
}

int64_t PeekableStream::read(std::span<char> into) {
  if (peeked_.empty()) return inner_->read(into);
  const size_t count = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, count);
  return static_cast<int64_t>(count);
}

void PeekableStream::skip(int64_t count) {
  const int64_t held = std::min(count, std::ssize(peeked_));
  peeked_.erase(0, held);
  if (count > held) inner_->skip(count - held);
}

}  // namespace feedmill
