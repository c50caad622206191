#pragma once

#include <optional>
#include <span>

#include "feedmill/tensor/array.h"

namespace feedmill {

/// The int64 values of lists of packed varints that stand end to end, in a buffer from the pool.
/// Turns the lists' `splits`, none of which may lie inside a varint, from bytes into values.
/// Nothing if a varint is too long or has no end.
std::optional<Array> decode_varints(const Array& packed, std::span<int64_t> splits);

}  // namespace feedmill
