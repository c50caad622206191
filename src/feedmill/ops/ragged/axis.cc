#include "feedmill/ops/ragged/axis.h"

#include "feedmill/tensor/partition.h"

namespace feedmill {

Axis Axis::uniform(int64_t parents, int64_t size) {
  checked_multiply(parents, size);
  Axis axis;
  axis.parents_ = parents;
  axis.size_ = size;
  return axis;
}

Axis Axis::ragged(Array splits) {
  Axis axis;
  axis.parents_ = splits.size() - 1;
  axis.split_array_ = std::move(splits);
  axis.splits_ = axis.split_array_.data<int64_t>();
  return axis;
}

int64_t Axis::parent_of(int64_t child) const {
  if (is_uniform()) return child / size_;
  return std::upper_bound(splits_, splits_ + parents_, child) - splits_ - 1;
}

Array Axis::splits() const {
  return is_uniform() ? row_splits_of(uniform_partition(parents_, size_)).values() : split_array_;
}

Axis Axis::with_splits(Array splits) const {
  Axis axis = ragged(std::move(splits));
  axis.row_splits_ = row_splits_;
  return axis;
}

void check_same_sizes(const Axis& a, const Axis& b, int64_t axis) {
  const auto check = [&](int64_t size, int64_t other) {
    if (size != other)
      throw data_error("the sizes along axis {} differ: {} and {}", axis, size, other);
  };
  if (a.is_uniform() && b.is_uniform()) return check(a.size(), b.size());
  // A row without parents has its size all the same, as it would in a block of its own.
  const int64_t rows = std::max(a.row_splits_.size(), b.row_splits_.size()) - 1;
  for (int64_t row = 0; row < rows && !a.is_ragged() && !b.is_ragged(); ++row)
    check(a.size_in(row), b.size_in(row));
  if (a.is_ragged() && b.is_ragged() && a.splits().data() == b.splits().data()) return;
  for (int64_t parent = 0; parent < a.parents(); ++parent) check(a.count(parent), b.count(parent));
}

}  // namespace feedmill
