#pragma once

#include <map>
#include <stop_token>
#include <vector>

#include "feedmill/io/input_stream.h"
#include "feedmill/runtime/error.h"

// Files that URLs name.

namespace feedmill {

/// The answer to a request for some of a file's bytes.
struct RemotePart {
  StreamPtr body;
  int64_t begin;        ///< 0 from a server that ignores ranges.
  int64_t end;          ///< May fall short of what was asked. Negative if unknown, like `size`.
  int64_t size;         ///< Of the whole file.
  std::string version;  ///< Changes with the content, as an ETag does.
  bool has_ranges;
};

/// A failure that is worth another try.
struct Interruption : Error {
  explicit Interruption(std::string message, double retry_after = 0)
      : Error(ErrorKind::data, std::move(message)), retry_after(retry_after) {}
  double retry_after;  ///< Seconds.
};

/// Safe from many threads. Its messages hold no query string or password.
class FileSystem {
 public:
  virtual ~FileSystem() = default;
  /// The URLs that a pattern names, sorted.
  virtual std::vector<std::string> matching(const std::string& pattern) const { return {pattern}; }
  /// Blocks. `end` may lie past the file's.
  virtual RemotePart request(const std::string& url, int64_t begin, int64_t end,
                             const std::stop_token& stop) const = 0;
  /// How often to try again after Interruptions in a row.
  virtual int64_t retries() const { return 0; }
};

using FileSystemPtr = std::shared_ptr<const FileSystem>;

struct HttpOptions {
  /// Sent to the host that the URL names, and to no other that it redirects to.
  std::map<std::string, std::string> headers = {};
  double timeout = 30;       ///< The seconds that a server may stay silent.
  int64_t retries = 8;       ///< The pauses double from 50 ms up to 30 s.
  std::string ca_file = {};  ///< Certificates to trust in place of the system's.
};

/// For http and https.
FileSystemPtr http_file_system(const HttpOptions& options = {});

/// Serves the URLs of all other schemes from now on. Python sets fsspec here.
void set_fallback_file_system(FileSystemPtr file_system);

bool is_url(std::string_view path);
bool is_http_url(std::string_view path);
/// `given` if there is one, and else the default for that URL.
FileSystemPtr file_system_for(const std::string& url, const FileSystemPtr& given);
/// A path as it is, or a URL without its password and its query, which may hold a signature.
std::string printable(std::string path);

}  // namespace feedmill
