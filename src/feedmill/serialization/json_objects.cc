#include "feedmill/serialization/json_objects.h"

#include <algorithm>
#include <limits>

#include "feedmill/io/lines.h"
#include "feedmill/ops/strings/ascii.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/content.h"

namespace feedmill {
namespace {

constexpr std::string_view kMarker = "\x01\x7f";

/// The line with NaN and the infinities as strings that start with kMarker.
std::string with_non_finite_quoted(std::string_view line) {
  std::string text;
  bool is_inside = false;
  for (size_t at = 0; at < line.size(); ++at) {
    const std::string_view rest = line.substr(at);
    const size_t length = is_inside                       ? 0
                          : rest.starts_with("NaN")       ? 3
                          : rest.starts_with("Infinity")  ? 8
                          : rest.starts_with("-Infinity") ? 9
                                                          : 0;
    if (length > 0) {
      text += fmt::format(R"("\u0001\u007f{}")", rest.substr(0, length));
      at += length - 1;
    } else if (is_inside && line[at] == '\\') {
      text += line.substr(at++, 2);
    } else {
      is_inside ^= line[at] == '"';
      text += line[at];
    }
  }
  return text;
}

}  // namespace

simdjson::dom::object parse_json_line(std::string_view line) {
  // A parser takes many times its longest line, so one that has grown is not kept.
  constexpr size_t kKeptCapacity = 4 << 20;
  thread_local simdjson::dom::parser parser;
  if (parser.capacity() > kKeptCapacity && line.size() < parser.capacity() / 4)
    parser = simdjson::dom::parser();
  simdjson::dom::element root;
  simdjson::error_code error = parser.parse(line.data(), line.size(), false).get(root);
  if (error != simdjson::SUCCESS) error = parser.parse(with_non_finite_quoted(line)).get(root);
  if (error == simdjson::SUCCESS && root.is_object()) return root.get_object().value_unsafe();
  if (error == simdjson::DEPTH_ERROR)
    check_limit(Limit::max_depth, simdjson::DEFAULT_MAX_DEPTH,
                "the least depth of lists and objects");
  expect_utf8_text(line);
  const std::string_view text = stripped(line);
  if (text.starts_with('{') && text.ends_with('}'))
    throw data_error("{} is not valid JSON: {}", quote(text, 60), simdjson::error_message(error));
  throw data_error("{} is not one whole JSON object, as each line must be", quote(text, 60));
}

void for_each_json_line(const Array& records, char terminator,
                        const std::function<void(simdjson::dom::object)>& visit) {
  constexpr int64_t kTileBytes = 32 << 10;
  constexpr int64_t kFewLines = 8;
  thread_local simdjson::dom::parser parser;
  const auto* const starts = records.data<int64_t>();
  const auto alone = [&](int64_t row) {
    return parse_json_line(first_line(records.string_at(row), terminator));
  };
  for (int64_t row = 0; row < records.size();) {
    // Short lines are parsed together, for as long as each object starts where its line does.
    const int64_t first = row;
    const int64_t end = row + records_within(records, row, kTileBytes);
    simdjson::dom::document_stream objects;
    if (end - row > kFewLines && parser.parse_many(records.characters() + starts[row],
                                                   starts[end] - starts[row], 2 * kTileBytes)
                                         .get(objects) == simdjson::SUCCESS) {
      auto next = objects.begin();
      for (simdjson::dom::object object;
           row < end && next != objects.end() &&
           std::cmp_equal(next.current_index(), starts[row] - starts[first]) &&
           (*next).get(object) == simdjson::SUCCESS;
           ++next, ++row)
        visit(object);
      if (row > first) alone(row - 1);  // Nothing has shown yet that it ends with its line.
    }
    for (; row < std::max(end, first + 1); ++row) visit(alone(row));
  }
}

std::optional<double> non_finite(simdjson::dom::element value) {
  std::string_view text;
  if (value.get(text) != simdjson::SUCCESS || !text.starts_with(kMarker)) return std::nullopt;
  text.remove_prefix(kMarker.size());
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  return text == "Infinity"    ? kInfinity
         : text == "-Infinity" ? -kInfinity
                               : std::optional<double>();
}

}  // namespace feedmill
