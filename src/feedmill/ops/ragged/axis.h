#pragma once

#include <algorithm>

#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// How the nodes at one depth of a tree are shared out, in order, among their parents.
class Axis {
 public:
  static Axis uniform(int64_t parents, int64_t size);
  /// `splits` start at 0.
  static Axis ragged(Array splits);
  template <class Length>
  static Axis ragged(int64_t parents, const Length& length) {
    Array splits = Array::allocate(DType::int64, checked_add(parents, 1));
    auto* out = splits.mutable_data<int64_t>();
    for (int64_t parent = 0, total = *out++ = 0; parent < parents; ++parent) {
      *out++ = total = checked_add(total, length(parent));
    }
    return ragged(std::move(splits));
  }

  int64_t parents() const { return parents_; }
  int64_t children() const { return begin(parents_); }
  /// A parent's first child. Takes `parents()` too.
  int64_t begin(int64_t parent) const {
    return splits_ != nullptr ? splits_[parent] : parent * size_;
  }
  int64_t count(int64_t parent) const {
    return splits_ != nullptr ? splits_[parent + 1] - splits_[parent] : size_;
  }
  /// The parent of a child.
  int64_t parent_of(int64_t child) const;

  /// The size that all parents have by construction, or kUnknown.
  int64_t size() const { return size_; }
  bool is_uniform() const { return splits_ == nullptr; }
  /// An axis that is not ragged is dense: it has one size in each row of a block.
  bool is_ragged() const { return !is_uniform() && row_splits_.size() == 0; }
  /// kUnknown if the axis is ragged.
  int64_t size_in(int64_t row) const {
    if (row_splits_.size() == 0) return size_;
    return row_splits_.data<int64_t>()[row + 1] - row_splits_.data<int64_t>()[row];
  }

  /// `begin` of each parent, and of the end.
  Array splits() const;
  Axis as_ragged() const { return ragged(splits()); }
  /// This axis's sizes by row, for other parents, which `splits` cut.
  Axis with_splits(Array splits) const;

  /// Calls `visit(parent, first, end)` for each parent's share of some children.
  template <class Visit>
  void for_each_share(int64_t first, int64_t end, const Visit& visit) const {
    for (int64_t parent = first < end ? parent_of(first) : 0; first < end; ++parent) {
      const int64_t share_end = std::min(begin(parent + 1), end);
      if (share_end > first) visit(parent, std::exchange(first, share_end), share_end);
    }
  }

 private:
  friend struct Frame;
  friend void check_same_sizes(const Axis& a, const Axis& b, int64_t axis);

  int64_t parents_ = 0;
  int64_t size_ = kUnknown;
  const int64_t* splits_ = nullptr;  // Into split_array_.
  Array split_array_;
  Array row_splits_;  // The running sums of a dense axis's sizes, if the rows differ.
};

/// Throws unless two axes with the same parents give them the same numbers of children.
void check_same_sizes(const Axis& a, const Axis& b, int64_t axis);

}  // namespace feedmill
