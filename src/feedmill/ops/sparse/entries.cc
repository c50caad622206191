#include "feedmill/ops/sparse/entries.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Sorts keys that hold an entry's index and, in their lowest bits, its number.
template <class Key, class SorterKey>
void sort_packed(const Entries& entries, const Shape& axis_bits, int number_bits, int64_t* order) {
  const Buffer memory = Buffer::allocate(entries.count, sizeof(Key));
  const std::span keys(memory.data<Key>(), entries.count);
  const Dims bits = axis_bits;
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    Key key = 0;
    for (int64_t axis = 0; axis < entries.rank; ++axis) {
      key = (key << bits[axis]) | static_cast<Key>(entries.index(entry)[axis]);
    }
    keys[entry] = (key << number_bits) | static_cast<Key>(entry);
  }
  thread_local const hwy::Sorter sorter;
  sorter(memory.data<SorterKey>(), keys.size(), hwy::SortAscending());
  const uint64_t mask = (uint64_t{1} << number_bits) - 1;
  for (const Key key : keys) *order++ = static_cast<int64_t>(static_cast<uint64_t>(key) & mask);
}

void check_neighbours_differ(const Entries& entries, Dims order, const Shape& prefix) {
  for (size_t i = 1; i < order.size(); ++i) {
    if (compare(entries.index(order[i - 1]), entries.index(order[i])) == 0) {
      throw repeated_index(prefix + Shape(entries.index(order[i])));
    }
  }
}

}  // namespace

bool is_canonical(const Entries& entries) {
  const int64_t* at = entries.indices;
  if (entries.rank == 2) {  // Without a branch on whether a new row starts.
    bool rises = true;
    for (int64_t left = entries.count; left > 1 && rises; --left, at += 2) {
      rises =
          static_cast<bool>(static_cast<int>(at[0] < at[2]) |
                            (static_cast<int>(at[0] == at[2]) & static_cast<int>(at[1] < at[3])));
    }
    return rises;
  }
  for (int64_t entry = 1; entry < entries.count; ++entry) {
    if (compare(entries.index(entry - 1), entries.index(entry)) >= 0) return false;
  }
  return true;
}

Array row_major_order(const Entries& entries) {
  Array result = Array::allocate(DType::int64, entries.count);
  auto* const order = result.mutable_data<int64_t>();
  const auto before = [&](int64_t a, int64_t b) {
    const auto by_index = compare(entries.index(a), entries.index(b));
    return by_index != 0 ? by_index < 0 : a < b;
  };
  std::iota(order, order + entries.count, 0);
  if (std::is_sorted(order, order + entries.count, before)) return result;

  const auto number_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(entries.count)));
  int64_t key_bits = number_bits;
  Shape axis_bits;
  for (int64_t axis = 0; axis < entries.rank; ++axis) {
    uint64_t any = 0;
    for (int64_t entry = 0; entry < entries.count; ++entry) any |= entries.index(entry)[axis];
    axis_bits.push_back(static_cast<int64_t>(std::bit_width(any)));
    key_bits += axis_bits[axis] == 64 ? 128 : axis_bits[axis];  // A negative index has no key.
  }
  if (key_bits <= 64) {
    sort_packed<uint64_t, uint64_t>(entries, axis_bits, number_bits, order);
  } else if (key_bits <= 128) {
    sort_packed<__uint128_t, hwy::uint128_t>(entries, axis_bits, number_bits, order);
  } else {
    std::sort(order, order + entries.count, before);
  }
  return result;
}

Error repeated_index(const Shape& index) {
  return data_error("the index {} is repeated; sparse.coalesce sums repeated entries",
                    to_string(index));
}

void check_no_repeats(const Entries& entries, const Shape& prefix) {
  if (is_canonical(entries)) return;
  check_neighbours_differ(entries, integers_of(row_major_order(entries)), prefix);
}

Array match_entries(const Entries& entries, const Entries& among) {
  const Array own_order = row_major_order(entries);
  const Array other_order = row_major_order(among);
  const Dims others = integers_of(other_order);
  check_neighbours_differ(entries, integers_of(own_order), {});
  check_neighbours_differ(among, others, {});
  Array matches = Array::allocate(DType::int64, entries.count);
  auto other = others.begin();
  for (const int64_t entry : integers_of(own_order)) {
    while (other != others.end() && compare(among.index(*other), entries.index(entry)) < 0) ++other;
    const bool found =
        other != others.end() && compare(among.index(*other), entries.index(entry)) == 0;
    matches.mutable_data<int64_t>()[entry] = found ? *other : kNowhere;
  }
  return matches;
}

SparseTensor sparse_of(Array indices, Array values, Shape dense_shape) {
  const int64_t count = values.size();
  Tensor matrix(std::move(indices), {count, dense_shape.rank()});
  return {Unchecked{}, std::move(matrix), {std::move(values), {count}}, std::move(dense_shape)};
}

SparseTensor take_entries(const SparseTensor& tensor, Dims entries) {
  return sparse_of(take(tensor.indices().values(), entries, tensor.rank()),
                   take(tensor.values().values(), entries), tensor.dense_shape());
}

SparseTensor canonical(const SparseTensor& tensor) {
  if (is_canonical(entries_of(tensor.indices()))) return tensor;
  SparseTensor sorted =
      take_entries(tensor, integers_of(row_major_order(entries_of(tensor.indices()))));
  check_no_repeats(entries_of(sorted.indices()));
  return sorted;
}

Array offsets_of(const Entries& entries, Dims strides) {
  Array offsets = Array::allocate(DType::int64, entries.count);
  auto* const out = offsets.mutable_data<int64_t>();
  for (int64_t entry = 0; entry < entries.count; ++entry)
    out[entry] = offset_of(entries.index(entry), strides);
  return offsets;
}

Shape strides_of(const Shape& shape) {
  element_count(shape);
  Shape strides = shape;
  for (int64_t axis = shape.rank() - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    strides[axis] = shape[axis] == 1 ? 0 : stride;
  }
  return strides;
}

}  // namespace feedmill
