#pragma once

#include <cstdint>
#include <string>

#include "feedmill/io/new_file.h"

namespace feedmill {

enum class Compression : uint8_t { none, gzip, zlib, zstd };

/// From a name in any letter case; "" is none.
Compression compression_named(std::string_view name);

/// A stretch of a file, compressed by itself so that many threads can share the work.
struct Stretch {
  Stretch(std::string plain, Compression compression);

  std::string plain;
  std::string compressed;
};

/// A NewFile of stretches. For gzip and zlib they form one stream, which every reader takes.
class CompressedFile {
 public:
  CompressedFile(std::string path, Compression compression);

  void append(const Stretch& stretch);
  /// Ends the stream. The file is then ready to be published.
  NewFile& finish();

 private:
  NewFile file_;
  Compression compression_;
  uint32_t checksum_;
  uint32_t size_ = 0;  // Modulo 2^32, as gzip keeps it.
};

}  // namespace feedmill
