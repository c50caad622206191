#pragma once

#include <vector>

#include "feedmill/ops/sparse/entries.h"

namespace feedmill {

/// One walk through every index that either of two canonical sets of entries has, in order.
class Merge {
 public:
  /// The entries must outlive this.
  Merge(const Entries& a, const Entries& b);

  int64_t size() const { return parts_.back().out; }
  Array indices() const;
  /// For each index, that side's plain value, or zero if it has none. Side 0 is `a`.
  Array values_of(int side, const Array& values) const;
  /// For each entry of `a`, the plain value of `b` at its index, or zero.
  Array matches(const Array& values) const;
  /// For each index, whether both sides have it.
  Array is_shared() const;

 private:
  /// Where a thread's part starts: on each side, and among all indices.
  struct Part {
    std::array<int64_t, 2> in;
    int64_t out;
  };

  /// Calls `walk(part, steps)` for each part. A step has bit 0 set if `a` has its index, and bit 1
  /// if `b` has.
  template <class Walk>
  void for_each(const Walk& walk) const;

  std::array<Entries, 2> sides_;
  std::vector<Part> parts_;  // One more, for the end.
  Buffer steps_;             // A part's start at `in[0] + in[1]`.
};

}  // namespace feedmill
