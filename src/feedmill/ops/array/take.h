#pragma once

#include "feedmill/ops/array/tabulate.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {

/// As a place for `take`: no value, for which it gives zeros or empty strings.
inline constexpr int64_t kNowhere = -1;

/// For each place, the `width` values from `place * width` on, which must exist.
Array take(const Array& values, Dims places, int64_t width = 1);

/// For each place, the `width` plain values from that very place on.
Array take_windows(const Array& values, Dims places, int64_t width);

/// The nodes at the places, none of which is kNowhere, in place of the leaves of `frame`.
Tree take_nodes(Frame frame, const Nodes& nodes, Dims places);

/// That many zeros of a plain dtype.
Array zeros(DType dtype, int64_t count);

/// Writes plain values to as many different places of `out`.
void put(const Array& values, Dims places, Array& out);

/// Stands for any plain value of its size.
template <size_t Bytes>
using Word = std::array<std::byte, Bytes>;

/// Calls `visit(Word<bytes>())` and returns true, if that is the size of some dtype.
template <class Visit>
bool visit_word(int64_t bytes, const Visit& visit) {
  const auto any_of = [&]<size_t... Bytes>(Word<Bytes>... words) {
    return ((bytes == Bytes && (visit(words), true)) || ...);
  };
  return any_of(Word<1>(), Word<2>(), Word<4>(), Word<8>(), Word<16>());
}

}  // namespace feedmill
