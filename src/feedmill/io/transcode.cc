#include "feedmill/io/transcode.h"

#include <iconv.h>

#include <cctype>
#include <cerrno>
#include <cstring>
#include <vector>

#include "feedmill/io/local_file.h"
#include "feedmill/runtime/error.h"
#include "feedmill/runtime/fork_safe_mutex.h"

namespace feedmill {
namespace {

/// Python writes "latin-1" and "utf-16-le" for iconv's LATIN1 and UTF16LE.
std::string compact_name(const std::string& encoding) {
  std::string name;
  for (const unsigned char c : encoding) {
    if (std::isalnum(c) != 0) name += static_cast<char>(std::toupper(c));
  }
  return name;
}

void close_converter(iconv_t converter) {
  const NoForks while_iconv_locks;
  iconv_close(converter);
}

std::shared_ptr<void> open_converter(const std::string& encoding) {
  const NoForks while_iconv_locks;
  // A name with a slash could ask iconv to drop what it cannot read.
  for (const std::string& name : {encoding.substr(0, encoding.find('/')), compact_name(encoding)}) {
    iconv_t converter = name.empty() ? nullptr : iconv_open("UTF-8", name.c_str());
    if (converter != nullptr && reinterpret_cast<intptr_t>(converter) != -1)
      return {converter, close_converter};
    if (converter != nullptr) throw_if_exhausted(errno, "the converter for " + name);
  }
  throw argument_error("the encoding {} is unknown; `iconv --list` has the names", quote(encoding));
}

class TranscodingStream : public InputStream {
 public:
  TranscodingStream(StreamPtr text, const std::string& encoding)
      : text_(std::move(text)), encoding_(encoding), converter_(open_converter(encoding)) {}

  int64_t read(std::span<char> into) override {
    while (ready_.empty()) {
      if (!convert()) return 0;
    }
    const size_t count = ready_.copy(into.data(), into.size());
    ready_.remove_prefix(count);
    return static_cast<int64_t>(count);
  }

 private:
  bool convert() {
    if (is_invalid_) throw data_error("the text is not valid in the encoding {}", encoding_);
    const int64_t got = text_->read(std::span(input_).subspan(held_));
    if (got == 0 && held_ > 0)
      throw data_error("the text ends inside a character of the encoding {}", encoding_);
    held_ += got;
    char* from = input_.data();
    char* to = output_.data();
    size_t room = output_.size();
    // At the end, this gives a letter that was held back for its accents.
    const size_t result = iconv(converter_.get(), got > 0 ? &from : nullptr, &held_, &to, &room);
    is_invalid_ = result == static_cast<size_t>(-1) && errno == EILSEQ;
    std::memmove(input_.data(), from, held_);
    ready_ = {output_.data(), to};
    return got > 0 || !ready_.empty();
  }

  StreamPtr text_;
  std::string encoding_;
  std::shared_ptr<void> converter_;
  std::vector<char> input_ = std::vector<char>(1 << 16);
  std::vector<char> output_ = std::vector<char>(12 << 16);  // No byte gives more than 12.
  size_t held_ = 0;
  std::string_view ready_;
  bool is_invalid_ = false;
};

}  // namespace

bool needs_transcoding(const std::string& encoding) {
  const std::string name = compact_name(encoding);
  return !encoding.empty() && name != "UTF8" && name != "UTF8SIG" &&
         open_converter(encoding) != nullptr;
}

StreamPtr transcoded(StreamPtr text, const std::string& encoding) {
  return needs_transcoding(encoding)
             ? std::make_unique<TranscodingStream>(std::move(text), encoding)
             : std::move(text);
}

}  // namespace feedmill
