#include "feedmill/serialization/arrow_format.h"

#include <charconv>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

/// By dtype.
constexpr std::array<const char*, kDTypeCount> kFormats = {"b", "c",     "s",     "i", "l",     "C",
                                                           "S", "I",     "L",     "e", nullptr, "f",
                                                           "g", nullptr, nullptr, "Z", nullptr};

int64_t size_after_colon(std::string_view format) {
  int32_t size = -1;
  std::from_chars(format.data() + format.find(':') + 1, format.data() + format.size(), size);
  return size >= 0 ? size : throw data_error("the Arrow format {} is malformed", quote(format));
}

}  // namespace

ArrowFormat ArrowFormat::of(const ArrowSchema& schema) {
  const std::string_view format = schema.format;
  if (format == "n") return {Form::null, DType::float32};
  if (format == "b") return {Form::bits, DType::boolean};
  if (format == "u" || format == "z" || format == "U" || format == "Z")
    return {Form::strings, DType::string, format[0] < 'a'};
  if (format == "vu" || format == "vz") return {Form::string_views};
  if (format.starts_with("w:"))
    return {.form = Form::fixed_strings, .size = size_after_colon(format)};
  if (format == "+s") return {Form::fields};
  if (format == "+l" || format == "+m" || format == "+L")
    return {.form = Form::list, .has_wide_offsets = format == "+L"};
  if (format.starts_with("+w:"))
    return {.form = Form::fixed_list, .size = size_after_colon(format)};
  if (format == "tdD" || format == "tts" || format == "ttm") return {Form::numbers, DType::int32};
  if (format.starts_with('t') && !format.starts_with("ti")) return {Form::numbers, DType::int64};
  for (int dtype = 0; dtype < kDTypeCount; ++dtype) {
    if (kFormats[dtype] != nullptr && format == kFormats[dtype])
      return {Form::numbers, static_cast<DType>(dtype)};
  }
  const std::string_view name = format.starts_with("d:")   ? "a decimal"
                                : format.starts_with("+u") ? "a union"
                                : format.starts_with("+v") ? "a list view"
                                : format == "+r"           ? "run-end encoded"
                                                           : "of another type";
  throw type_error(
      "it is {} (Arrow's format {}), which has no dtype; cast it, or leave it out of columns", name,
      quote(format));
}

const char* arrow_format_of(DType dtype) {
  const char* format = kFormats[std::to_underlying(dtype)];
  return format != nullptr ? format : throw type_error("Arrow has no {}", name_of(dtype));
}

}  // namespace feedmill
