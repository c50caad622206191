#include <farmhash.h>

#include "feedmill/ops/strings/each_string.h"
#include "feedmill/ops/strings/utf8.h"

namespace feedmill {
namespace {

bool is_unicode(const Op& op) {
  const auto& encoding = op.get<std::string>("encoding");
  if (!encoding.empty()) expect_utf8(encoding, "encoding");
  return !encoding.empty();
}

DType lower_dtype(const Op& op) {
  is_unicode(op);
  return DType::string;
}

Array lower(const Op& op, const Array& strings) {
  const std::string_view text = characters_of(strings);
  if (is_unicode(op) && !is_ascii(text)) return map_strings(strings, unicode_lower);
  const int64_t* offsets = strings.data<int64_t>();
  return {DType::string, strings.size(),
          tabulate(strings.size() + 1, [=](int64_t i) { return offsets[i] - offsets[0]; }).items(),
          tabulate(std::ssize(text), [=](int64_t i) { return ascii_lower(text[i]); }).items()};
}

DType normalized_dtype(const Op& op) {
  normal_form_named(op.get<std::string>("normalization_form"));
  return DType::string;
}

Array normalize(const Op& op, const Array& strings) {
  if (is_ascii(characters_of(strings))) return strings;
  const NormalForm form = normal_form_named(op.get<std::string>("normalization_form"));
  return map_strings(strings, [=](std::string_view text) { return normalized(text, form); });
}

Array strip(const Op& /*op*/, const Array& strings) { return map_strings(strings, stripped); }

DType length_dtype(const Op& op) {
  counts_characters(op);
  return DType::int32;
}

Array length(const Op& op, const Array& strings) {
  return map_strings(strings, [by_character = counts_characters(op)](std::string_view text) {
    const int64_t size = by_character ? character_count(text) : std::ssize(text);
    if (!std::in_range<int32_t>(size))
      throw data_error("the length {} is out of range for int32", size);
    return static_cast<int32_t>(size);
  });
}

Array starts_with(const Op& op, const Array& strings) {
  return map_strings(strings, [prefix = std::string_view(op.get<std::string>("prefix"))](
                                  std::string_view text) { return text.starts_with(prefix); });
}

Array ends_with(const Op& op, const Array& strings) {
  return map_strings(strings, [suffix = std::string_view(op.get<std::string>("suffix"))](
                                  std::string_view text) { return text.ends_with(suffix); });
}

DType bucket_dtype(const Op& op) {
  expect_at_least(op.get<int64_t>("num_buckets"), 1, "num_buckets");
  return DType::int64;
}

Array hash_bucket(const Op& op, const Array& strings) {
  const auto buckets = static_cast<uint64_t>(op.get<int64_t>("num_buckets"));
  return map_strings(strings, [=](std::string_view text) {
    return static_cast<int64_t>(util::Fingerprint64(text.data(), text.size()) % buckets);
  });
}

[[gnu::constructor(kDefineOps)]] void define_strings_transform_ops() {
  define_string_op("strings.lower(input: tensor[string], encoding: str = '')",
                   "Changes ASCII letters only, unless `encoding` is 'utf-8'.", lower_dtype, lower);
  define_string_op("strings.normalize(input: tensor[string], normalization_form: str = 'NFKC')",
                   "UTF-8 in the Unicode normal form NFC, NFD, NFKC or NFKD.", normalized_dtype,
                   normalize);
  define_string_op("strings.strip(input: tensor[string])",
                   "Without ASCII white space at either end.", always(DType::string), strip);
  define_string_op("strings.length(input: tensor[string], unit: str = 'BYTE')",
                   "As int32, in bytes or, for the unit 'UTF8_CHAR', in characters.", length_dtype,
                   length);
  define_string_op("strings.starts_with(input: tensor[string], prefix: str)",
                   "Whether each string starts with these bytes.", always(DType::boolean),
                   starts_with);
  define_string_op("strings.ends_with(input: tensor[string], suffix: str)",
                   "Whether each string ends with these bytes.", always(DType::boolean), ends_with);
  define_string_op("strings.to_hash_bucket_fast(input: tensor[string], num_buckets: int)",
                   "TensorFlow's very ids, as int64.", bucket_dtype, hash_bucket);
}

}  // namespace
}  // namespace feedmill
