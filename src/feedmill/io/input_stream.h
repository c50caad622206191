#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "feedmill/runtime/error.h"

namespace feedmill {

/// Bytes from front to back. Calls block, so the engine makes them on the I/O threads.
class InputStream {
 public:
  virtual ~InputStream() = default;
  /// Reads at least one byte, or none at a verified end. Throws if the data is cut short.
  virtual int64_t read(std::span<char> into) = 0;
  /// Passes over `count` bytes; throws if there are fewer.
  virtual void skip(int64_t count);

  std::string read_to_end();
};

inline Error cancelled_read() { return data_error("reading was cancelled"); }
inline Error changed_while_read() { return data_error("the file changed while it was read"); }

using StreamPtr = std::unique_ptr<InputStream>;

/// A stream whose first bytes can be looked at before they are read.
class PeekableStream : public InputStream {
 public:
  explicit PeekableStream(StreamPtr inner) : inner_(std::move(inner)) {}

  /// The first `count` bytes, or all if there are fewer.
  std::string_view peek(int64_t count);
  int64_t read(std::span<char> into) override;
  void skip(int64_t count) override;

 private:
  StreamPtr inner_;
  std::string peeked_;
};

}  // namespace feedmill
