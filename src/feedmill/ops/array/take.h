#pragma once

#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// As a place for `take`: no value, for which it gives zeros or empty strings.
inline constexpr int64_t kNowhere = -1;

/// The values of an int64 array.
inline Dims integers_of(const Array& array) {
  return {array.data<int64_t>(), static_cast<size_t>(array.size())};
}

/// For each place, the `width` values from `place * width` on, which must exist.
Array take(const Array& values, Dims places, int64_t width = 1);

/// The places below `count` for which `keep` is true, as int64.
template <class Keep>
Array places_where(int64_t count, const Keep& keep) {
  Array places = Array::allocate(DType::int64, count + 1);
  auto* out = places.mutable_data<int64_t>();
  int64_t kept = 0;
  for (int64_t place = 0; place < count; ++place) {
    out[kept] = place;
    kept += keep(place) ? 1 : 0;
  }
  return places.slice(0, kept);
}

}  // namespace feedmill
