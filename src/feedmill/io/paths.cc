#include "feedmill/io/paths.h"

#include <glob.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

std::vector<std::string> matching_files(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK | GLOB_TILDE, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  std::sort(paths.begin(), paths.end());  // By bytes: glob's own order depends on the locale.
  return paths;
}

}  // namespace

std::vector<std::string> expand_paths(const std::vector<std::string>& patterns) {
  std::vector<std::string> paths;
  for (const std::string& pattern : patterns) {
    if (pattern.find('\0') != std::string::npos) {
      throw argument_error("the path {} holds a zero byte", quote(pattern));
    }
    std::error_code unreadable;
    const auto status = std::filesystem::status(pattern, unreadable);
    if (is_directory(status)) {
      throw argument_error("{0} is a folder; name its files with a pattern such as {0}/*", pattern);
    }
    const auto files = exists(status) ? std::vector{pattern} : matching_files(pattern);
    if (files.empty()) {
      Error error(ErrorKind::missing_file, fmt::format("no file matches {}", pattern));
      error.set_path(pattern);
      throw Error(error);
    }
    paths.insert(paths.end(), files.begin(), files.end());
  }
  return paths;
}

std::string describe_files(const std::vector<std::string>& paths) {
  constexpr size_t kSampledFiles = 16;
  std::string text;
  for (size_t i = 0; i < paths.size(); ++i) {
    const std::filesystem::path path = paths[i];
    std::error_code not_regular;
    const uintmax_t size = file_size(path, not_regular);
    std::string head(not_regular || i % (paths.size() / kSampledFiles + 1) != 0 ? 0 : 4096, '\0');
    if (!head.empty()) std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
    text += fmt::format("{} {} {}\n", path.filename().string(), size, head);
  }
  return text;
}

std::string stamp_files(const std::vector<std::string>& paths) {
  std::string text;
  for (const std::string& path : paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode))
      throw data_error("{} is no regular file, so a cache cannot tell when it changes", path);
    text += fmt::format("{} {} {}.{} {}.{}\n", std::filesystem::absolute(path).string(),
                        status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                        status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return text;
}

const std::string* lasting_path(const std::string& path) {
  struct Paths {
    std::mutex mutex;
    std::set<std::string> all;
  };
  auto& paths = per_process<Paths>();
  const std::lock_guard lock(paths.mutex);
  return &*paths.all.insert(path).first;
}

}  // namespace feedmill
