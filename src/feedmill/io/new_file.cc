#include "feedmill/io/new_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <system_error>

#include "feedmill/io/open_input.h"
#include "feedmill/runtime/entropy.h"

namespace feedmill {

NewFile::NewFile(std::string path) : path_(std::move(path)) {
  const std::filesystem::path folder = std::filesystem::absolute(path_).parent_path();
  temporary_path_ = folder / fmt::format(".feedmill-{:016x}.tmp", fresh_entropy());
  // A file without a name goes even with a process that is killed. Network file systems have none.
  descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  has_name_ = descriptor_ < 0;
  if (has_name_)
    descriptor_ = open(temporary_path_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
  check(descriptor_ >= 0, "create");
}

NewFile::~NewFile() {
  close(descriptor_);
  if (has_name_) unlink(temporary_path_.c_str());
}

void NewFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor_, bytes.data(), bytes.size()));
    check(written >= 0, "write");
    bytes.remove_prefix(written);
  }
}

void NewFile::sync() { check(fsync(descriptor_) == 0, "write"); }

void NewFile::put_in_place() {
  if (!has_name_) {
    const std::string nameless = fmt::format("/proc/self/fd/{}", descriptor_);
    check(linkat(AT_FDCWD, nameless.c_str(), AT_FDCWD, temporary_path_.c_str(),
                 AT_SYMLINK_FOLLOW) == 0,
          "publish");
    has_name_ = true;
  }
  check(rename(temporary_path_.c_str(), path_.c_str()) == 0, "publish");
  has_name_ = false;
}

void NewFile::publish() {
  sync();
  put_in_place();
  sync_folder();
}

void NewFile::sync_folder() const {
  // Some file systems cannot sync a folder, and need not.
  const int folder =
      open(std::filesystem::path(temporary_path_).parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (folder < 0) return;
  fsync(folder);
  close(folder);
}

void NewFile::check(bool succeeded, std::string_view action) const {
  if (succeeded) return;
  const int code = errno;
  throw_if_exhausted(code, path_);
  if (code != ENOENT)
    throw std::system_error(code, std::generic_category(),
                            fmt::format("cannot {} {}", action, path_));
  with_path(path_, [&] { throw file_error(action); });
}

}  // namespace feedmill
