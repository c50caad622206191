#pragma once

#include "feedmill/ops/ragged/axis.h"

namespace feedmill {

/// Bools that keep some of as many nodes.
class Mask {
 public:
  explicit Mask(Array bools);

  int64_t kept() const { return blocks_.children(); }
  /// How many each parent keeps of its children.
  Axis counts(const Axis& axis) const;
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

}  // namespace feedmill
