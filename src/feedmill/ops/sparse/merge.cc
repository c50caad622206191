#include "feedmill/ops/sparse/merge.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Which side comes next is a coin toss, so nothing branches on it.
template <class Rank>
int64_t record_steps(const int64_t* a, int64_t a_count, const int64_t* b, int64_t b_count,
                     Rank rank, uint8_t* steps) {
  int64_t count = 0;
  while (a_count > 0 && b_count > 0) {
    int64_t from_a = 1;
    int64_t from_b = 1;
    if constexpr (!std::is_integral_v<Rank>) {
      const auto key = [](const int64_t* index) {
        return (static_cast<__int128_t>(index[0]) << 64) + index[1];
      };
      from_a = key(a) <= key(b) ? 1 : 0;
      from_b = key(a) >= key(b) ? 1 : 0;
    } else {
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        from_a = (a[axis] < b[axis] ? 1 : 0) | (a[axis] == b[axis] ? from_a : 0);
        from_b = (a[axis] > b[axis] ? 1 : 0) | (a[axis] == b[axis] ? from_b : 0);
      }
    }
    steps[count++] = static_cast<uint8_t>(from_a + 2 * from_b);
    a += from_a * rank;
    b += from_b * rank;
    a_count -= from_a;
    b_count -= from_b;
  }
  std::fill_n(steps + count, a_count + b_count, a_count > 0 ? 1 : 2);
  return count + a_count + b_count;
}

/// Chooses an address, and not a value, so that the compiler has no load to branch around.
template <class T>
const T* chosen(int64_t bit, const T* if_set, const T* otherwise) {
  return std::array{otherwise, if_set}[bit];
}

}  // namespace

Merge::Merge(const Entries& a, const Entries& b)
    : sides_{a, b}, steps_(Buffer::allocate(a.count + b.count)) {
  const int larger = a.count >= b.count ? 0 : 1;
  const Entries& cut = sides_[larger];
  const Entries& other = sides_[1 - larger];
  const int64_t parts = part_count(a.count + b.count);
  parts_.resize(parts + 1);
  parts_.back().in = {a.count, b.count};
  for (int64_t part = 1; part < parts; ++part) {
    const int64_t first = parts_[part].in[larger] = part_begin(part, parts, cut.count);
    int64_t low = parts_[part - 1].in[1 - larger];
    for (int64_t high = other.count; low < high;) {
      const int64_t middle = (low + high) / 2;
      compare(other.index(middle), cut.index(first)) < 0 ? low = middle + 1 : high = middle;
    }
    parts_[part].in[1 - larger] = low;
  }
  for_each_part(parts, [&](int64_t part) {
    const auto first = parts_[part].in;
    const auto end = parts_[part + 1].in;
    parts_[part + 1].out = with_constant_rank(a.rank, [&](auto rank) {
      return record_steps(a.index(first[0]).data(), end[0] - first[0], b.index(first[1]).data(),
                          end[1] - first[1], rank, steps_.data<uint8_t>() + first[0] + first[1]);
    });
  });
  for (int64_t part = 0; part < parts; ++part) parts_[part + 1].out += parts_[part].out;
}

template <class Walk>
void Merge::for_each(const Walk& walk) const {
  for_each_part(std::ssize(parts_) - 1, [&](int64_t number) {
    const Part part = parts_[number];
    walk(part, std::span<const uint8_t>(steps_.data<uint8_t>() + part.in[0] + part.in[1],
                                        parts_[number + 1].out - part.out));
  });
}

Array Merge::indices() const {
  Array result = Array::allocate(DType::int64, size() * sides_[0].rank);
  for_each([&](const Part& part, std::span<const uint8_t> steps) {
    with_constant_rank(sides_[0].rank, [&](auto rank) {
      const int64_t* a = sides_[0].index(part.in[0]).data();
      const int64_t* b = sides_[1].index(part.in[1]).data();
      int64_t* out = result.mutable_data<int64_t>() + part.out * rank;
      for (const int64_t step : steps) {
        std::memcpy(std::exchange(out, out + rank), chosen(step & 1, a, b), rank * sizeof(int64_t));
        a += (step & 1) * rank;
        b += (step >> 1) * rank;
      }
    });
  });
  return result;
}

Array Merge::values_of(int side, const Array& values) const {
  Array result = Array::allocate(values.dtype(), size());
  visit_word(item_size(values.dtype()), [&]<class Item>(const Item& zero) {
    for_each([&](const Part& part, std::span<const uint8_t> steps) {
      const Item* in = values.data<Item>() + part.in[side];
      Item* out = result.mutable_data<Item>() + part.out;
      for (const int shift = side; const int64_t step : steps) {
        const int64_t has = (step >> shift) & 1;
        *out++ = *chosen(has, in, &zero);
        in += has;
      }
    });
  });
  return result;
}

Array Merge::matches(const Array& values) const {
  Array result = Array::allocate(values.dtype(), sides_[0].count);
  visit_word(item_size(values.dtype()), [&]<class Item>(const Item& zero) {
    for_each([&](const Part& part, std::span<const uint8_t> steps) {
      // A step of `b` alone is written too, and the next of `a` overwrites it.
      while (!steps.empty() && steps.back() == 2) steps = steps.first(steps.size() - 1);
      const Item* in = values.data<Item>() + part.in[1];
      Item* out = result.mutable_data<Item>() + part.in[0];
      for (const int64_t step : steps) {
        *out = *chosen(step >> 1, in, &zero);
        in += step >> 1;
        out += step & 1;
      }
    });
  });
  return result;
}

Array Merge::is_shared() const {
  Array result = Array::allocate(DType::boolean, size());
  for_each([&](const Part& part, std::span<const uint8_t> steps) {
    std::ranges::transform(steps, result.mutable_data<bool>() + part.out,
                           [](uint8_t step) { return step == 3; });
  });
  return result;
}

}  // namespace feedmill
