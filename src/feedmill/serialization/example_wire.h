#pragma once

#include <functional>
#include <string_view>

#include "feedmill/runtime/error.h"
#include "feedmill/serialization/wire.h"
#include "feedmill/serialization/words.h"
#include "feedmill/tensor/dtype.h"

// The protobuf messages of tf.Example and tf.SequenceExample. Readers may look Buffer::kSlack bytes
// past a record's end.

namespace feedmill::example {

/// The fields that hold a map from keys: to a Feature each, or to a list of them.
enum class Map : uint8_t { features = 1, feature_lists = 2 };

/// The field of a Feature that holds values of this dtype, or 0.
constexpr uint32_t list_field(DType dtype) {
  return dtype == DType::string ? 1 : dtype == DType::float32 ? 2 : dtype == DType::int64 ? 3 : 0;
}

inline Error malformed() { return data_error("the record is no tf.Example or tf.SequenceExample"); }

/// Calls `body`, and turns protozero's exceptions into ours.
template <class Body>
decltype(auto) guarded(const Body& body) {
  try {
    return body();
  } catch (const protozero::exception&) {
    throw malformed();
  }
}

struct Entry {
  std::string_view key;
  std::string_view value;
};

/// Takes the first entry off a map, whatever its encoding.
Entry take_entry(std::string_view& entries);

/// Calls `visit(key, value)` for each entry of a record's map, in order.
template <class Visit>
void for_each_entry(std::string_view record, Map map, const Visit& visit) {
  bool is_recognized = record.empty();
  for (protozero::pbf_reader message(record.data(), record.size()); message.next();) {
    is_recognized |=
        message.tag_and_type() == wire::nested(1) || message.tag_and_type() == wire::nested(2);
    if (message.tag_and_type() != wire::nested(static_cast<uint32_t>(map))) {
      message.skip();
      continue;
    }
    const std::string_view entries = wire::view_of(message);
    const char* const end = entries.data() + entries.size();
    for (const char* at = entries.data(); at != end;) {
      // Most entries are short, so that each of their three lengths takes one byte.
      const auto head = item_at<uint32_t>(at);
      const int64_t size = static_cast<uint8_t>(at[1]);
      const int64_t key_size = head >> 24;
      const int64_t value_size = size - key_size - 4;
      if ((head & 0x80ff80ff) == 0x000a000a && size + 2 <= end - at && value_size >= 0) [[likely]] {
        const auto middle = item_at<uint16_t>(at + 4 + key_size);
        if (middle == (value_size << 8 | wire::nested(2))) [[likely]] {
          visit(std::string_view(at + 4, key_size),
                std::string_view(at + 6 + key_size, value_size));
          at += size + 2;
          continue;
        }
      }
      std::string_view rest(at, end);
      const Entry entry = take_entry(rest);
      visit(entry.key, entry.value);
      at = rest.data();
    }
  }
  if (!is_recognized) throw malformed();
}

/// The Features of a FeatureList.
void for_each_step(std::string_view feature_list,
                   const std::function<void(std::string_view feature)>& visit);

/// Calls `visit(dtype, run)` for each run of a Feature's values: one string, or the packed bytes of
/// numbers. It starts with an empty view without data wherever a list starts.
void for_each_run(std::string_view feature,
                  const std::function<void(DType dtype, std::string_view run)>& visit);

}  // namespace feedmill::example
