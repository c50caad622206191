#pragma once

#include "feedmill/io/file_system.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {

/// A remote file, as its first response showed it.
struct RemoteFile {
  FileSystemPtr file_system;
  std::string url;
  bool is_known = false;  ///< Whether the fields below are.
  int64_t size = -1;      ///< Negative if the server does not tell.
  std::string version = {};
  bool has_ranges = false;
};

/// Asks for a file's first byte, as an errand. `file_system` may be null.
RemoteFile probe_remote(const std::string& url, const FileSystemPtr& file_system);

/// Some bytes of a remote file, one request at a time. After an Interruption it pauses, and goes on
/// at the byte where it stopped. A response from another version of the file is an error.
class RemoteRange : public InputStream {
 public:
  /// Makes the first request.
  RemoteRange(RemoteFile file, int64_t begin, int64_t end, std::stop_token stop);

  int64_t read(std::span<char> into) override;

  const RemoteFile& file() const { return file_; }
  /// Where the response that is being read ends, or kNoLimit.
  int64_t response_end() const { return response_end_; }
  void end_at(int64_t end) { end_ = end; }

 private:
  void request();
  /// Passes over what a response repeats. A server without ranges may make the content anew for
  /// each request, and tell no version, so there the bytes are compared.
  void catch_up(InputStream& body, int64_t from) const;
  /// For the exception that is being handled.
  void pause_or_rethrow();
  void pause(double least_seconds);

  RemoteFile file_;
  int64_t begin_;
  int64_t position_;
  int64_t end_;
  std::stop_token stop_;
  StreamPtr body_;
  int64_t response_end_ = kNoLimit;
  int64_t failures_ = 0;
  uint32_t checksum_ = 0;  // Of the bytes given, if the server has no ranges.
};

}  // namespace feedmill
