#include "feedmill/serialization/content.h"

#include <simdjson.h>

#include <algorithm>

#include "feedmill/runtime/error.h"
#include "feedmill/serialization/tfrecord.h"

namespace feedmill {
namespace {

bool is_text(std::string_view head) {
  return std::ranges::none_of(head.substr(0, 256),
                              [](unsigned char c) { return c == 0 || (c > 1 && c < '\b'); });
}

}  // namespace

std::string describe_content(std::string_view head) {
  if (starts_like_tfrecord(head)) return "a TFRecord file";
  if (is_text(head)) return fmt::format("text that starts with {}", quote(head, 40));
  if (head.starts_with("PAR1")) return "a Parquet file";
  if (head.starts_with("ARROW1")) return "an Arrow file";
  if (head.starts_with("FMBF")) return "a block file, which Dataset.load reads";
  return head.starts_with("\x93NUMPY") ? "a NumPy file" : "";
}

void expect_text(std::string_view head) {
  if (is_text(head)) return;
  const std::string content = describe_content(head);
  if (!content.empty()) throw data_error("the file is not text: it looks like {}", content);
  throw data_error(
      "the file is not UTF-8 text: it starts with {}; if it is text, give its encoding",
      quote(head, 20));
}

bool is_utf8_text(std::string_view text) { return simdjson::validate_utf8(text); }

void expect_utf8_text(std::string_view text) {
  if (!is_utf8_text(text))
    throw data_error(
        "the text is not UTF-8; give its encoding, such as encoding=\"cp1252\" for a file from "
        "Windows");
}

}  // namespace feedmill
