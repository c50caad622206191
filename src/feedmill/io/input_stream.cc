#include "feedmill/io/input_stream.h"

#include <vector>

#include "feedmill/io/local_file.h"
#include "feedmill/io/zstd_stream.h"
#include "feedmill/runtime/error.h"

namespace feedmill {

void InputStream::skip(int64_t count) {
  std::vector<char> scratch(size_t{1} << 16);
  while (count > 0) {
    const int64_t got = read(std::span(scratch).first(std::min(count, std::ssize(scratch))));
    if (got == 0) throw data_error("the file ends {} bytes before the saved position", count);
    count -= got;
  }
}

std::unique_ptr<InputStream> open_input(const std::string& path, std::stop_token stop) {
  auto file = std::make_unique<LocalFile>(path, stop);
  const std::string_view head = file->peek(4);
  if (head.starts_with("\x1f\x8b\x08")) {
    throw data_error("the file is compressed with gzip; only plain and zstd files can be read");
  }
  if (starts_like_zstd(head)) return decompress_zstd(std::move(file));
  return file;
}

}  // namespace feedmill
