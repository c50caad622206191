#include "feedmill/io/paths.h"

#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <set>

#include "feedmill/io/errand.h"
#include "feedmill/io/local_file.h"
#include "feedmill/io/open_input.h"
#include "feedmill/io/remote_range.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

std::vector<std::string> matching_files(const std::string& pattern) {
  glob_t found{};
  // By itself, glob leaves out the files of a folder that it cannot list.
  static thread_local std::pair<std::string, int> unlisted;
  const auto on_error = [](const char* folder, int code) {
    unlisted = {folder, code};
    return code == ENOENT || code == ENOTDIR || unlisted.first.ends_with("lost+found") ? 0 : 1;
  };
  const int result = glob(pattern.c_str(), GLOB_NOSORT | GLOB_MARK | GLOB_TILDE, on_error, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (result == GLOB_NOSPACE) throw std::bad_alloc();
  if (result == GLOB_ABORTED)
    throw std::system_error(
        unlisted.second, std::generic_category(),
        fmt::format("cannot list {}, which may hold files of {}", unlisted.first, pattern));
  std::erase_if(paths, [](const std::string& path) { return path.ends_with('/'); });
  std::sort(paths.begin(), paths.end());  // By bytes: glob's own order depends on the locale.
  return paths;
}

std::vector<std::string> matching_urls(const std::string& pattern,
                                       const FileSystemPtr& file_system) {
  if (is_http_url(pattern)) return {pattern};
  return with_path(pattern, [&] {
    return result_of_errand([=](const std::stop_token&) { return file_system->matching(pattern); });
  });
}

std::string stamp_url(const std::string& url, const FileSystemPtr& file_system) {
  const RemoteFile file = with_path(url, [&] { return probe_remote(url, file_system); });
  if (file.version.empty())
    throw data_error("the server tells no version of {}, so a cache cannot tell when it changes",
                     printable(url));
  return fmt::format("{} {} {}\n", printable(url), file.size, file.version);
}

}  // namespace

std::vector<std::string> expand_paths(const std::vector<std::string>& patterns,
                                      const FileSystemPtr& file_system) {
  std::vector<std::string> paths;
  for (std::string pattern : patterns) {
    if (pattern.starts_with("file:///")) pattern.erase(0, pattern.find("///") + 2);
    if (pattern.contains('\0')) {
      throw argument_error("the path {} holds a zero byte", quote(printable(pattern)));
    }
    std::error_code unreadable;
    const auto status = std::filesystem::status(pattern, unreadable);
    if (is_directory(status)) {
      throw argument_error("{0} is a folder; name its files with a pattern such as {0}/*", pattern);
    }
    const auto files = is_url(pattern)
                           ? matching_urls(pattern, file_system_for(pattern, file_system))
                       : exists(status) ? std::vector{pattern}
                                        : matching_files(pattern);
    if (files.empty()) {
      Error error(ErrorKind::missing_file, fmt::format("no file matches {}", printable(pattern)));
      error.set_path(printable(pattern));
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
    const std::filesystem::path path = printable(paths[i]);
    std::error_code not_regular;
    const uintmax_t size = file_size(path, not_regular);
    std::string head(not_regular || i % (paths.size() / kSampledFiles + 1) != 0 ? 0 : 4096, '\0');
    if (!head.empty()) {
      std::ifstream file(path, std::ios::binary);
      if (!file) throw_if_exhausted(errno, paths[i]);
      file.read(head.data(), std::ssize(head));
    }
    text += fmt::format("{} {} {}\n", path.filename().string(), size, head);
  }
  return text;
}

std::string stamp_files(const std::vector<std::string>& paths, const FileSystemPtr& file_system) {
  std::string text;
  for (const std::string& path : paths) {
    if (is_url(path)) {
      text += stamp_url(path, file_system);
      continue;
    }
    const FileStamp stamp = FileStamp::of(path);
    if (stamp.size < 0)
      throw data_error("{} is no regular file, so a cache cannot tell when it changes", path);
    text += fmt::format("{} {}\n", std::filesystem::absolute(path).string(), to_string(stamp));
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
  return &*paths.all.insert(printable(path)).first;
}

}  // namespace feedmill
