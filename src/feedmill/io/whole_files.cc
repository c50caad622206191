#include "feedmill/io/whole_files.h"

#include <algorithm>

#include "feedmill/io/open_input.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

/// Files in /proc and /sys do not have the size that they tell, so each is read to its end.
void append_file(const Input& input, int64_t max_bytes, ArrayBuilder& bytes) {
  const int64_t size = input.stamp.size;
  for (int64_t done = 0, got = 1; got > 0; done += got) {
    if (std::max(size, done) > max_bytes)
      throw data_error("the file is longer than max_record_bytes, which is {}", max_bytes);
    const int64_t room = done <= size ? size - done + 1 : std::clamp<int64_t>(done, 4096, 1 << 20);
    got = input.content->read(std::span(bytes.extend<char>(room), room));
    bytes.drop_last(room - got);
  }
}

}  // namespace

Array read_files(const Array& paths, int64_t max_bytes, const std::stop_token& stop) {
  int64_t expected = 1;  // The last read needs room too.
  for (int64_t i = 0; i < paths.size(); ++i) {
    const int64_t size = FileStamp::of(std::string(paths.string_at(i))).size;
    if (size > 0 && size <= max_bytes) expected = checked_add(expected, size);
  }
  ArrayBuilder bytes(DType::uint8, expected);
  ArrayBuilder starts(DType::int64, paths.size() + 1);
  starts.append_int64(0);
  for (int64_t i = 0; i < paths.size(); ++i) {
    const std::string path(paths.string_at(i));
    with_path(path, [&] { append_file(open_stored(path, {}, stop), max_bytes, bytes); });
    starts.append_int64(bytes.size());
  }
  return {DType::string, paths.size(), starts.finish().items(), bytes.finish().items()};
}

}  // namespace feedmill
