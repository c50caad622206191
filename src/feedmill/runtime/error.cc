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
  offset_ = origin.offset;
  message_ += fmt::format(" (in {}, line {}: record {} at byte offset {})", *origin.path,
                          origin.record + 1, origin.record, origin.offset);
}

std::string quote(std::string_view text, size_t longest) {
  return fmt::format("{:?}{}", std::string(text.substr(0, longest)),
                     text.size() > longest ? "..." : "");
}

}  // namespace feedmill
