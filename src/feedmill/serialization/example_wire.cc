#include "feedmill/serialization/example_wire.h"

#include <optional>

namespace feedmill::example {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using wire::view_of;

Entry take_entry(std::string_view& entries) {
  pbf_reader map(entries.data(), entries.size());
  if (!map.next() || map.tag_and_type() != wire::nested(1)) throw malformed();
  pbf_reader entry = map.get_message();
  entries.remove_prefix(entries.size() - map.length());
  // Like TensorFlow, this wants both and nothing else, which tells most other messages from ours.
  std::array<std::optional<std::string_view>, 2> parts;
  while (entry.next()) {
    if (entry.wire_type() != pbf_wire_type::length_delimited || entry.tag() > 2 ||
        parts[entry.tag() - 1])
      throw malformed();
    auto& part = parts[entry.tag() - 1];
    part = view_of(entry);
  }
  if (!parts[0] || !parts[1]) throw malformed();
  return {*parts[0], *parts[1]};
}

void for_each_step(std::string_view feature_list,
                   const std::function<void(std::string_view)>& visit) {
  for (pbf_reader list(feature_list.data(), feature_list.size()); list.next();) {
    visit(list.tag_and_type() == wire::nested(1) ? view_of(list) : throw malformed());
  }
}

void for_each_run(std::string_view feature,
                  const std::function<void(DType, std::string_view)>& visit) {
  static constexpr std::array kDTypes = {DType::string, DType::float32, DType::int64};
  for (pbf_reader kinds(feature.data(), feature.size()); kinds.next();) {
    if (kinds.wire_type() != pbf_wire_type::length_delimited || kinds.tag() > kDTypes.size())
      throw malformed();
    const DType dtype = kDTypes[kinds.tag() - 1];
    const auto unpacked = dtype == DType::float32 ? pbf_wire_type::fixed32 : pbf_wire_type::varint;
    visit(dtype, {});
    for (pbf_reader list = kinds.get_message(); list.next();) {
      if (list.tag_and_type() == wire::nested(1)) {
        const std::string_view run = view_of(list);
        const bool is_whole = dtype == DType::float32 ? run.size() % 4 == 0
                                                      : dtype == DType::string || run.empty() ||
                                                            static_cast<int8_t>(run.back()) >= 0;
        visit(dtype, is_whole ? run : throw malformed());
      } else if (list.tag() == 1 && list.wire_type() == unpacked && dtype != DType::string) {
        const char* const start = list.data().data();
        list.skip();
        visit(dtype, {start, list.data().data()});
      } else {
        throw malformed();
      }
    }
  }
}

}  // namespace feedmill::example
