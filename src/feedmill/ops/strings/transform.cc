#include <farmhash.h>

#include "feedmill/ops/strings/each_string.h"

namespace feedmill {
namespace {

Array lower(const Op& /*op*/, const Array& strings) {
  Array result = strings.copy();
  auto* text = const_cast<char*>(result.characters());
  const int64_t length = result.data<int64_t>()[result.size()];
  for (int64_t i = 0; i < length; ++i) {
    text[i] = static_cast<char>(text[i] + (text[i] >= 'A' && text[i] <= 'Z' ? 'a' - 'A' : 0));
  }
  return result;
}

Array strip(const Op& /*op*/, const Array& strings) { return map_strings(strings, stripped); }

Array length(const Op& /*op*/, const Array& strings) {
  return map_strings(strings, [](std::string_view text) {
    if (!std::in_range<int32_t>(text.size())) {
      throw data_error("the length {} is out of range for int32", text.size());
    }
    return static_cast<int32_t>(text.size());
  });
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

[[gnu::constructor(kDefineOps)]] void define() {
  define_op(string_op("strings.lower", always(DType::string), lower));
  define_op(string_op("strings.strip", always(DType::string), strip));
  define_op(string_op("strings.length", always(DType::int32), length));
  define_op(string_op("strings.to_hash_bucket_fast", bucket_dtype, hash_bucket));
}

}  // namespace
}  // namespace feedmill
