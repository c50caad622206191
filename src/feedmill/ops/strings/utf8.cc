#include "feedmill/ops/strings/utf8.h"

#include <utf8proc.h>

#include <array>
#include <atomic>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/strings/ascii.h"
#include "feedmill/ops/strings/each_string.h"

namespace feedmill {
namespace {

constexpr int32_t kBad = -1;
constexpr int32_t kReplacement = 0xFFFD;

const utf8proc_uint8_t* bytes_of(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Removes the first character. Gives kBad for the longest start of one that goes no further.
int32_t take_character(std::string_view& text) {
  int32_t code = kBad;
  int64_t size = utf8proc_iterate(bytes_of(text), std::ssize(text), &code);
  if (size < 0) {
    // The longest start is the one that some ending makes a character of.
    for (size = std::min<int64_t>(std::ssize(text), 3); size > 1; --size) {
      std::array<utf8proc_uint8_t, 4> completed = {0x80, 0x80, 0x80, 0x80};
      std::copy_n(bytes_of(text), size, completed.begin());
      if (utf8proc_iterate(completed.data(), 4, &code) > size) break;
    }
    code = kBad;
  }
  text.remove_prefix(size);
  return code;
}

void append_character(int32_t code, std::string& text) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(reinterpret_cast<const char*>(bytes.data()),
              utf8proc_encode_char(code, bytes.data()));
}

bool is_valid(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    if (take_character(text) == kBad) return false;
  }
  return true;
}

Error not_utf8(std::string_view text) { return data_error("{} is not UTF-8", quote(text)); }

bool is_cased(int32_t code) {
  return utf8proc_category(code) >= UTF8PROC_CATEGORY_LU &&
         utf8proc_category(code) <= UTF8PROC_CATEGORY_LT;
}

bool is_case_ignorable(int32_t code) {
  const utf8proc_category_t category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME ||
         category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_LM ||
         category == UTF8PROC_CATEGORY_SK ||
         std::u32string_view(U"'.:\u00B7\u0387\u2018\u2019").find(code) !=
             std::u32string_view::npos;
}

bool starts_with_cased(std::string_view text) {
  while (!text.empty()) {
    if (const int32_t code = take_character(text); !is_case_ignorable(code)) return is_cased(code);
  }
  return false;
}

/// Returns false if the text is not UTF-8.
bool append_normalized(std::string_view text, NormalForm form, std::string& out) {
  const auto options = static_cast<utf8proc_option_t>(
      UTF8PROC_STABLE | (form.composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE) |
      (form.is_compatible ? UTF8PROC_COMPAT : 0));
  thread_local std::vector<int32_t> codes;
  codes.resize(std::max(codes.size(), text.size() + 1));
  int64_t count = 0;
  // A result that does not fit says how long it is. Encoding needs room for one more.
  while ((count = utf8proc_decompose(bytes_of(text), std::ssize(text), codes.data(),
                                     std::ssize(codes), options)) >= std::ssize(codes))
    codes.resize(count + 1);
  if (count < 0) return false;
  out.append(reinterpret_cast<const char*>(codes.data()),
             utf8proc_reencode(codes.data(), count, options));
  return true;
}

/// Whether the form leaves the character alone, and nothing before it can combine with it. Beyond
/// the basic plane, the answer is always no.
bool is_settled(int32_t code, NormalForm form) {
  constexpr uint8_t kNo = 1;
  constexpr uint8_t kYes = 2;
  static std::array<std::array<std::atomic<uint8_t>, 0x10000>, 4> answers;
  if (code == kBad || code > 0xFFFF) return false;
  std::atomic<uint8_t>& answer =
      answers[(form.composes ? 2 : 0) + (form.is_compatible ? 1 : 0)][code];
  if (answer == 0) {
    const utf8proc_category_t category = utf8proc_category(code);
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    const bool is_jamo = code >= 0x1100 && code <= 0x11FF;  // They make up Hangul syllables.
    std::string alone, normal;
    append_character(code, alone);
    answer = !is_mark && !is_jamo && append_normalized(alone, form, normal) && normal == alone
                 ? kYes
                 : kNo;
  }
  return answer == kYes;
}

std::string& scratch() {
  thread_local std::string text;
  text.clear();
  return text;
}

}  // namespace

bool is_ascii(std::string_view text) {
  uint8_t any = 0;
  for (const char c : text) any |= c;
  return any < 0x80;
}

void expect_utf8(const std::string& encoding, std::string_view name) {
  if (ascii_lower(encoding) != "utf-8" && ascii_lower(encoding) != "utf8") {
    throw argument_error("{} must be UTF-8, not {}", name, quote(encoding));
  }
}

bool counts_characters(const Op& op) {
  const auto& unit = op.get<std::string>("unit");
  if (unit != "BYTE" && unit != "UTF8_CHAR")
    throw argument_error("unit must be BYTE or UTF8_CHAR, not {}", quote(unit));
  return unit == "UTF8_CHAR";
}

Utf8Repair::Utf8Repair(const Op& op) {
  expect_utf8(op.get<std::string>("input_encoding"), "input_encoding");
  const auto& errors = op.get<std::string>("errors");
  const int64_t code = op.get<int64_t>("replacement_char");
  if (errors != "replace" && errors != "ignore" && errors != "strict") {
    throw argument_error("errors must be replace, ignore or strict, not {}", quote(errors));
  }
  if (!std::in_range<int32_t>(code) || !utf8proc_codepoint_valid(static_cast<int32_t>(code))) {
    throw argument_error("replacement_char {} is no Unicode character", code);
  }
  if (errors != "strict") replacement_.emplace();
  if (errors == "replace") append_character(static_cast<int32_t>(code), *replacement_);
}

Array Utf8Repair::operator()(const Array& strings) const {
  if (is_ascii(characters_of(strings)) ||
      Mask(map_strings(strings, is_valid)).kept() == strings.size())
    return strings;
  return map_strings(strings, [&](std::string_view text) -> std::string_view {
    std::string& result = scratch();
    for (std::string_view rest = text; !rest.empty();) {
      const int32_t code = take_character(rest);
      if (code == kBad && !replacement_) throw not_utf8(text);
      code == kBad ? void(result += *replacement_) : append_character(code, result);
    }
    return result;
  });
}

std::string_view unicode_lower(std::string_view text) {
  std::string& result = scratch();
  bool follows_cased = false;
  while (!text.empty()) {
    if (const char c = ascii_lower(text[0]); (c >= 'a' && c <= 'z') || c == ' ') {
      result += c;
      follows_cased = c != ' ';
      text.remove_prefix(1);
      continue;
    }
    const int32_t code = take_character(text);
    if (code == U'\u0130') {  // The one letter that becomes two.
      result += "i\u0307";
    } else if (code == U'\u03A3' && follows_cased && !starts_with_cased(text)) {  // A final sigma.
      result += "\u03C2";
    } else {
      append_character(code == kBad ? kReplacement : utf8proc_tolower(code), result);
    }
    if (!is_case_ignorable(code)) follows_cased = is_cased(code);
  }
  return result;
}

NormalForm normal_form_named(const std::string& name) {
  const std::string form = ascii_lower(name);
  if (form != "nfc" && form != "nfd" && form != "nfkc" && form != "nfkd") {
    throw argument_error("normalization_form must be NFC, NFD, NFKC or NFKD, not {}", quote(name));
  }
  return {form.back() == 'c', form[2] == 'k'};
}

// Only stretches of unsettled characters go through utf8proc, each with the character before it.
std::string_view normalized(std::string_view text, NormalForm form) {
  std::string_view rest = text;
  const auto take_settled = [&] {
    if ((rest[0] & 0x80) != 0) return is_settled(take_character(rest), form);
    return rest.remove_prefix(1), true;
  };
  std::string& result = scratch();
  const char* done = text.begin();
  for (const char* previous = done; !rest.empty();) {
    const char* const start = rest.begin();
    if (take_settled()) {
      previous = start;
      continue;
    }
    result.append(done, previous);
    for (done = rest.begin(); !rest.empty() && !take_settled();) done = rest.begin();
    if (!append_normalized({std::exchange(previous, done), done}, form, result))
      throw not_utf8(text);
  }
  if (done == text.begin()) return text;
  return result.append(done, text.end());
}

}  // namespace feedmill
