#pragma once

#include <simdjson.h>

#include <functional>
#include <optional>

#include "feedmill/tensor/array.h"

// The objects that simdjson makes of lines.

namespace feedmill {

/// The object of a line, which must be followed by simdjson's padding. As Python writes them, NaN
/// and the infinities count as numbers; they come as strings for `non_finite`. Valid until the
/// next call on this thread.
simdjson::dom::object parse_json_line(std::string_view line);

/// Calls `visit` with the object of each record's first line. Their buffer is from the pool.
void for_each_json_line(const Array& records, char terminator,
                        const std::function<void(simdjson::dom::object)>& visit);

/// The number that such a string stands for, or nothing for any other value.
std::optional<double> non_finite(simdjson::dom::element value);

}  // namespace feedmill
