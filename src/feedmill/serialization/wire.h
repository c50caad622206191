#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

// What the readers and writers of protobuf messages need beside protozero.

namespace feedmill::wire {

// The keys of fields, as protozero's `tag_and_type` gives them. It asserts on a wrong wire type, so
// readers compare whole keys.
constexpr uint32_t number(uint32_t field) { return field << 3; }
constexpr uint32_t fixed64(uint32_t field) { return field << 3 | 1; }
constexpr uint32_t nested(uint32_t field) { return field << 3 | 2; }

inline std::string_view view_of(protozero::pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

inline int64_t varint_size(int64_t value) { return protozero::length_of_varint(value); }

/// The size of a field below 16 that holds that many bytes.
inline int64_t framed_size(int64_t size) { return 1 + varint_size(size) + size; }

// These write to `out`, and return where they end.

inline char* put_varint(char* out, int64_t value) {
  return out + protozero::add_varint_to_buffer(out, value);
}

/// Requires the key of a field below 16.
inline char* put_field(char* out, uint32_t key, int64_t value_or_length) {
  *out = static_cast<char>(key);
  return put_varint(out + 1, value_or_length);
}

inline char* put_bytes(char* out, uint32_t field, std::string_view bytes) {
  out = put_field(out, nested(field), std::ssize(bytes));
  return out + bytes.copy(out, bytes.size());
}

}  // namespace feedmill::wire
