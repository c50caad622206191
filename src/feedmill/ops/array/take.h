#pragma once

#include "feedmill/ops/ragged/rearrange.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {

/// As a place for `take`: no value, for which it gives zeros or empty strings.
inline constexpr int64_t kNowhere = -1;

/// For each place, the `width` values from `place * width` on, which must exist.
Array take(const Array& values, Dims places, int64_t width = 1);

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

/// Bools that keep some of as many nodes.
class Mask {
 public:
  explicit Mask(Array bools);

  int64_t kept() const { return blocks_.children(); }
  /// How many each parent keeps of its children.
  Axis counts(const Axis& axis) const;
  /// The kept nodes, in place of the leaves of `frame`.
  Tree apply(Frame frame, const Nodes& nodes) const;
  /// The kept runs of `width` values.
  Array apply(const Array& values, int64_t width = 1) const;
  /// The places that are kept, as int64.
  Array places() const;

 private:
  static constexpr int64_t kBlock = 1024;

  int64_t count(int64_t begin, int64_t end) const;
  template <class Item, class ItemAt>
  void compress(Item* out, const ItemAt& item_at) const;

  Array bools_;
  Axis blocks_;  // What each kBlock bools keep.
};

/// The array of `item(i)` for each `i` below `count`, on several threads.
template <class Item>
Array tabulate(int64_t count, const Item& item) {
  using T = decltype(item(0));
  Array array = Array::allocate(dtype_of<T>(), count);
  parallel_for(count, [&, out = array.mutable_data<T>()](int64_t begin, int64_t end) {
    const Item own = Item(item);  // Its captures then stay in registers.

    for (int64_t i = begin; i < end; ++i) out[i] = own(i);
  });
  return array;
}

/// What `build(begin, end, builder)` appends for pieces of [0, count), end to end. The work comes
/// to that many `values`, and all pieces to about that `size` and those `characters`.
struct BuildEstimate {
  int64_t values;
  int64_t size;
  int64_t characters = 0;
};
Array build_in_parts(
    DType dtype, int64_t count, const BuildEstimate& estimate,
    const std::function<void(int64_t begin, int64_t end, ArrayBuilder& out)>& build);

}  // namespace feedmill
