#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "feedmill/ops/op.h"

// Strings as Unicode text.
namespace feedmill {

constexpr bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

inline int64_t character_count(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return starts_character(c); });
}

bool is_ascii(std::string_view text);

/// Throws unless that is some spelling of UTF-8. `name` is the argument's.
void expect_utf8(const std::string& encoding, std::string_view name);

/// Whether the op's setting "unit" is UTF8_CHAR, and not BYTE.
bool counts_characters(const Op& op);

/// Makes strings valid UTF-8, as an op's settings "errors" and "replacement_char" say.
class Utf8Repair : public Opaque {
 public:
  explicit Utf8Repair(const Op& op);

  Array operator()(const Array& strings) const;

 private:
  std::optional<std::string> replacement_;  // Absent if a bad byte is an error.
};

// The results of these two last until this thread calls one again.

/// By Unicode's rules for no particular language. Bad bytes become U+FFFD.
std::string_view unicode_lower(std::string_view text);

struct NormalForm {
  bool composes;
  bool is_compatible;
};
NormalForm normal_form_named(const std::string& name);
/// Throws if the text is not UTF-8.
std::string_view normalized(std::string_view text, NormalForm form);

}  // namespace feedmill
