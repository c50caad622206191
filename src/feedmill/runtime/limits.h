#pragma once

#include <array>
#include <cstdint>
#include <string_view>

// What the process refuses, so that a few bytes of input cannot ask for all its memory or stack.
// docs/reliability.md has the defaults.

namespace feedmill {

enum class Limit : uint8_t {
  max_rank,                ///< Of a sparse value, and of any shape that bytes or numbers describe.
  max_depth,               ///< Of tuples, dicts, and the lists and objects of JSON and Arrow.
  max_decompressed_bytes,  ///< Held at once: a block of a block file, or the window of a zstd
                           ///< frame.
  max_array_bytes,         ///< Of one array.
};

inline constexpr std::array<std::string_view, 4> kLimitNames = {
    "max_rank", "max_depth", "max_decompressed_bytes", "max_array_bytes"};

/// It starts as the environment says, in a variable such as FEEDMILL_MAX_RANK.
int64_t get_limit(Limit limit);
/// For all threads, from now on. Throws outside the limit's range.
void set_limit(Limit limit, int64_t value);

/// Throws, naming the limit, if `value` is past it. `what` is as "the rank".
void check_limit(Limit limit, int64_t value, std::string_view what);

}  // namespace feedmill
