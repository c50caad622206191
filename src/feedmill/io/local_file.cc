#include "feedmill/io/local_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <system_error>

namespace feedmill {
namespace {

FileStamp stamp_from(int result, const struct stat& status) {
  if (result != 0 || !S_ISREG(status.st_mode)) return {};
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<int64_t>(static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return {status.st_size, nanoseconds(status.st_mtim), nanoseconds(status.st_ctim), status.st_ino};
}

FileStamp stamp_of(int descriptor) {
  struct stat status{};
  return stamp_from(fstat(descriptor, &status), status);
}

}  // namespace

Error file_error(std::string_view action) {
  const int code = errno;
  return {code == ENOENT ? ErrorKind::missing_file : ErrorKind::data,
          fmt::format("cannot {} the file: {}", action, std::generic_category().message(code))};
}

void throw_if_exhausted(int code, std::string_view what_was_opened) {
  if (code != EMFILE && code != ENFILE && code != ENOMEM && code != ENOBUFS &&
      code != EADDRNOTAVAIL)
    return;
  throw std::system_error(
      code, std::generic_category(),
      fmt::format("cannot open {}{}", what_was_opened,
                  code == EMFILE ? " (raise `ulimit -n`, or use fewer files at once)" : ""));
}

FileStamp FileStamp::of(const std::string& path) {
  struct stat status{};
  return stamp_from(stat(path.c_str(), &status), status);
}

std::string to_string(const FileStamp& stamp) {
  return fmt::format("{} {} {} {}", stamp.size, stamp.modified, stamp.changed, stamp.inode);
}

LocalFile::LocalFile(const std::string& path, std::stop_token stop)
    : descriptor_(TEMP_FAILURE_RETRY(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK))),
      stop_(std::move(stop)) {
  if (descriptor_ < 0) {
    throw_if_exhausted(errno, path);
    throw file_error("open");
  }
  stamp_ = stamp_of(descriptor_);
}

LocalFile::~LocalFile() { close(descriptor_); }

int64_t LocalFile::read(std::span<char> into) {
  constexpr int kPollMilliseconds = 20;
  constexpr int64_t kLongRead = 1 << 16;
  while (!stop_.stop_requested()) {
    pollfd pipe{descriptor_, POLLIN, 0};
    if (size() < 0 && poll(&pipe, 1, kPollMilliseconds) <= 0) continue;
    const int64_t got = ::read(descriptor_, into.data(), into.size());
    if (got < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    if (got < 0) throw file_error("read");
    // Files in /proc have content but no size.
    if (size() > 0 && (got == 0 || position_ > kLongRead)) check_unchanged();
    if (position_ <= kLongRead && position_ + got > kLongRead)
      posix_fadvise(descriptor_, 0, 0, POSIX_FADV_SEQUENTIAL);
    position_ += got;
    return got;
  }
  throw cancelled_read();
}

void LocalFile::skip(int64_t count) {
  if (count > size() - position_) return InputStream::skip(count);
  if (lseek(descriptor_, count, SEEK_CUR) < 0) throw file_error("seek in");
  position_ += count;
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

bool LocalFile::try_read_at(int64_t offset, std::span<char> into) const {
  const iovec target{into.data(), into.size()};
  return preadv2(descriptor_, &target, 1, offset, RWF_NOWAIT) == std::ssize(into);
}

void LocalFile::check_unchanged() const {
  const FileStamp now = stamp_of(descriptor_);
  if (now.size < size())
    throw data_error("the file shrank from {} to {} bytes while it was read", size(), now.size);
  if (now.size != size() || now.modified != stamp_.modified) throw changed_while_read();
}

}  // namespace feedmill
