#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <stop_token>
#include <string>

namespace feedmill {

/// Bytes from front to back. Calls block, so the engine makes them on the I/O threads.
class InputStream {
 public:
  virtual ~InputStream() = default;

  /// Reads at least one byte, or none at a verified end. Throws if the data is cut short.
  virtual int64_t read(std::span<char> into) = 0;
  /// Passes over `count` bytes; throws if there are fewer.
  virtual void skip(int64_t count);
};

/// The content of a file or pipe, decompressed if its first bytes say zstd. A wait for a pipe ends
/// with an error once `stop` is requested.
std::unique_ptr<InputStream> open_input(const std::string& path, std::stop_token stop = {});

}  // namespace feedmill
