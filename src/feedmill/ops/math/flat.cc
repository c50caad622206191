#include "feedmill/ops/math/flat.h"

#include <algorithm>

#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/tile_loop.h"

namespace feedmill {
namespace {

/// Calls `update(segment, value)` for each value, which it widens to `T` a tile at a time.
template <class T, class Update>
void for_each_widened(const Array& values, Dims segments, const Update& update) {
  for (int64_t done = 0; done < values.size(); done += 8 * kTileValues) {
    const int64_t count = std::min(8 * kTileValues, values.size() - done);
    const Array wide = cast_values(values.slice(done, count), dtype_of<T>());
    for (int64_t i = 0; i < count; ++i) update(segments[done + i], wide.data<T>()[i]);
  }
}

template <class T>
Array zeros(int64_t count) {
  Array result = Array::allocate(dtype_of<T>(), count);
  std::fill_n(result.mutable_data<T>(), count, T{});
  return result;
}

template <class T>
Array sums(const Array& values, Dims segments, int64_t count) {
  Array result = zeros<T>(count);
  T* const out = result.mutable_data<T>();
  // Neighbours mostly share a segment, and a register is faster than memory for their sum.
  int64_t current = 0;
  T sum{};
  for_each_widened<T>(values, segments, [&](int64_t segment, T value) {
    if (segment != current) {
      out[std::exchange(current, segment)] = sum;
      sum = out[segment];
    }
    sum += value;
  });
  if (count > 0) out[current] = sum;
  return result;
}

template <class T>
Array maxima(const Array& values, Dims segments, int64_t count) {
  Array result = zeros<T>(count);
  Array seen = zeros<bool>(count);
  for_each_widened<T>(values, segments, [&](int64_t segment, T value) {
    T& largest = result.mutable_data<T>()[segment];
    const bool is_first = !std::exchange(seen.mutable_data<bool>()[segment], true);
    largest = is_first || is_nan(value) ? value : std::max(largest, value);
  });
  return result;
}

}  // namespace

Array combine_values(Binary function, Array a, Array b) {
  const DType dtype = is_comparison(function) ? DType::boolean : a.dtype();
  const DType working = working_dtype(a.dtype());
  a = cast_values(std::move(a), working);
  b = cast_values(std::move(b), working);
  const DType raw = working_dtype(dtype);
  Array out = raw == working && a.items().is_unique() ? a : Array::allocate(raw, a.size());
  binary_loop(function, working)(a.data(), b.data(), out.mutable_data(), a.size());
  return cast_values(std::move(out), dtype);
}

Array reduce_segments(Reduction reduction, const Array& values, Dims segments, int64_t count) {
  const DType dtype = values.dtype();
  using Reduce = Array (*)(const Array&, Dims, int64_t);
  const Reduce sum = is_complex(dtype)    ? sums<std::complex<double>>
                     : is_floating(dtype) ? sums<double>
                                          : sums<uint64_t>;
  const Reduce max = is_floating(dtype)         ? maxima<double>
                     : is_signed_integer(dtype) ? maxima<int64_t>
                                                : maxima<uint64_t>;
  return cast_values((reduction == Reduction::sum ? sum : max)(values, segments, count), dtype);
}

}  // namespace feedmill
