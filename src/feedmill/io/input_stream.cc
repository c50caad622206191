#include "feedmill/io/input_stream.h"

#include <vector>

#include "feedmill/io/local_file.h"
#include "feedmill/io/zstd_stream.h"
#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

/// The name of a format whose bytes must not be taken for content, or "".
std::string_view other_compression(LocalFile& file) {
  const std::string head(file.peek(4));
  if (head.starts_with("\x1f\x8b\x08")) return "gzip";
  if (head == "\xfd\x37\x7a\x58") return "xz";
  if (head == "PK\x03\x04") return "zip";
  if (head.starts_with("BZh") && file.peek(10).ends_with("1AY&SY")) return "bzip2";
  return "";
}

}  // namespace

void InputStream::skip(int64_t count) {
  std::vector<char> scratch(size_t{1} << 16);
  while (count > 0) {
    const int64_t got = read(std::span(scratch).first(std::min(count, std::ssize(scratch))));
    if (got == 0) throw data_error("the file ends {} bytes before the saved position", count);
    count -= got;
  }
}

std::unique_ptr<InputStream> open_input(const std::string& path, std::stop_token stop) {
  auto file = std::make_unique<LocalFile>(path, std::move(stop));
  if (starts_like_zstd(file->peek(4))) return decompress_zstd(std::move(file));
  if (const std::string_view format = other_compression(*file); !format.empty()) {
    throw data_error("the file is compressed with {}; only plain and zstd files can be read",
                     format);
  }
  return file;
}

}  // namespace feedmill
