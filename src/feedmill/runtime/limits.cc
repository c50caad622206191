#include "feedmill/runtime/limits.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <utility>

#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

struct Bounds {
  int64_t least;
  int64_t most;
};

// Ranks and depths are walked by recursion, so the stack bounds them.
constexpr std::array<Bounds, kLimitNames.size()> kBounds = {
    {{8, 1000}, {8, 1000}, {1 << 20, kNoLimit}, {1 << 20, kNoLimit}}};

std::array<std::atomic<int64_t>, kLimitNames.size()> values = {};  // 0 until first use.

int64_t initial_value(size_t number) {
  std::string variable = fmt::format("FEEDMILL_{}", kLimitNames[number]);
  std::ranges::transform(variable, variable.begin(), toupper);
  const char* given = std::getenv(variable.c_str());
  if (given == nullptr)
    return std::array<int64_t, kLimitNames.size()>{64, 64, int64_t{4} << 30,
                                                   host_memory_bytes()}[number];
  const std::string_view text = given;
  int64_t value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ptr != text.end())
    throw argument_error("{} must be a whole number, not {}", variable, quote(text));
  return value;
}

}  // namespace

int64_t get_limit(Limit limit) {
  const auto number = static_cast<size_t>(limit);
  if (values[number] == 0) set_limit(limit, initial_value(number));
  return values[number];
}

void set_limit(Limit limit, int64_t value) {
  const auto number = static_cast<size_t>(limit);
  const auto [least, most] = kBounds[number];
  if (value < least || value > most)
    throw argument_error("{} must be from {} to {}, not {}", kLimitNames[number], least, most,
                         value);
  values[number] = value;
}

void check_limit(Limit limit, int64_t value, std::string_view what) {
  if (value <= get_limit(limit)) return;
  throw data_error("{} is {}, and the limit {} is {}", what, value,
                   kLimitNames[std::to_underlying(limit)], get_limit(limit));
}

}  // namespace feedmill
