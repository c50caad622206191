#pragma once

#include <array>

#include "feedmill/ops/array/take.h"

namespace feedmill {

/// `arrange(values, fills)`, for a function that only copies plain values from the two. Strings and
/// variants pass through it as their numbers.
template <class Arrange>
Array arranged_as_plain(const Array& values, const Array& fills, const Arrange& arrange) {
  if (is_plain(values.dtype())) return arrange(values, fills);
  const Array all = concatenate(std::array{values, fills});
  const Array numbers = tabulate(all.size(), [](int64_t i) { return i; });
  return take(all, integers_of(arrange(numbers, numbers.slice(values.size(), fills.size()))));
}

}  // namespace feedmill
