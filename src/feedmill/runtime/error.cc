#include "feedmill/runtime/error.h"

#include <fmt/format.h>

namespace feedmill {

void Error::add_context(std::string_view context) {
  message_ = fmt::format("{}: {}", context, message_);
}

void Error::blame_element(std::string_view operator_name, int64_t position) {
  if (kind_ == ErrorKind::argument) kind_ = ErrorKind::data;
  add_context(fmt::format("{}, element {}", operator_name, position));
}

void Error::set_origin(const Origin& origin) {
  path_ = *origin.path;
  record_ = origin.record;
  if (origin.offset >= 0) offset_ = origin.offset;
  message_ +=
      fmt::format(" (in {}, {}record {}{})", *origin.path,
                  origin.line > 0 ? fmt::format("line {}: ", origin.line) : "", origin.record,
                  offset_ ? fmt::format(" at byte offset {}", *offset_) : "");
}

std::string quote(std::string_view text, size_t longest) {
  return fmt::format("{:?}{}", std::string(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

}  // namespace feedmill
