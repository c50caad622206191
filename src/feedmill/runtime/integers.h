#pragma once

#include <cstdint>
#include <limits>

#include "feedmill/runtime/error.h"

namespace feedmill {

inline constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

inline int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw data_error("{} x {} overflows int64", a, b);
  return product;
}

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw data_error("{} + {} overflows int64", a, b);
  return sum;
}

/// The product of two counts, or kNoLimit if it overflows.
inline int64_t saturating_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? kNoLimit : product;
}

/// Requires `count >= 0` and `divisor > 0`.
inline int64_t divide_rounding_up(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

}  // namespace feedmill
