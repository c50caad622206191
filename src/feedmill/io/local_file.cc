#include "feedmill/io/local_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "feedmill/runtime/error.h"

namespace feedmill {
Error file_error(std::string_view action) {
  const int code = errno;
  return {code == ENOENT ? ErrorKind::missing_file : ErrorKind::data,
          fmt::format("cannot {} the file: {}", action, std::generic_category().message(code))};
}

LocalFile::LocalFile(const std::string& path, std::stop_token stop)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)), stop_(std::move(stop)) {
  if (descriptor_ < 0) throw file_error("open");
  struct stat status {};
  if (fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode)) size_at_open_ = status.st_size;
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
}

LocalFile::~LocalFile() { close(descriptor_); }

std::string_view LocalFile::peek(int64_t count) {
  int64_t filled = std::ssize(peeked_);
  peeked_.resize(std::max(count, filled));
  for (int64_t got = 1; filled < count && got > 0; filled += got) {
    got = read_descriptor(std::span(peeked_).subspan(filled));
  }
  peeked_.resize(filled);
  return std::string_view(peeked_).substr(0, count);
}

int64_t LocalFile::read(std::span<char> into) {
  if (peeked_.empty()) return read_descriptor(into);
  const size_t count = peeked_.copy(into.data(), into.size());
  peeked_.erase(0, count);
  return static_cast<int64_t>(count);
}

std::string LocalFile::read_to_end() {
  std::string bytes;
  std::array<char, 1 << 16> chunk;
  while (const int64_t got = read(chunk)) bytes.append(chunk.data(), got);
  return bytes;
}

void LocalFile::read_at(int64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t got = TEMP_FAILURE_RETRY(pread(descriptor_, into.data(), into.size(), offset));
    if (got < 0) throw file_error("read");
    if (got == 0) throw data_error("the file shrank while it was read");
    offset += got;
    into = into.subspan(got);
  }
}

void LocalFile::skip(int64_t count) {
  if (!peeked_.empty() || count > size_at_open_ - position_) return InputStream::skip(count);
  if (lseek(descriptor_, count, SEEK_CUR) < 0) throw file_error("seek in");
  position_ += count;
}

int64_t LocalFile::read_descriptor(std::span<char> into) {
  constexpr int kPollMilliseconds = 20;
  while (!stop_.stop_requested()) {
    pollfd pipe{descriptor_, POLLIN, 0};
    if (size_at_open_ < 0 && poll(&pipe, 1, kPollMilliseconds) <= 0) continue;
    const int64_t got = ::read(descriptor_, into.data(), into.size());
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (got < 0) throw file_error("read");
    struct stat status {};
    if (got == 0 && fstat(descriptor_, &status) == 0 && status.st_size < size_at_open_) {
      throw data_error("the file shrank from {} to {} bytes while it was read", size_at_open_,
                       status.st_size);
    }
    position_ += got;
    return got;
  }
  throw data_error("reading was cancelled");
}

}  // namespace feedmill
