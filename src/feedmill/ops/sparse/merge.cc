#include "feedmill/ops/sparse/merge.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"

namespace feedmill {
namespace {

/// Records the steps of one part.
struct Walker {
  const int64_t *a, *a_end, *b, *b_end;
  uint8_t* steps;

  /// How many steps are sure to find an entry on both sides.
  int64_t safe_steps(int64_t rank) const { return std::min(a_end - a, b_end - b) / rank; }

  /// Which side comes next is a coin toss, so nothing branches on it.
  template <class Rank>
  [[gnu::always_inline]] void step(Rank rank) {
    int64_t from_a = 1;
    int64_t from_b = 1;
    if constexpr (!std::is_integral_v<Rank>) {
      const auto key = [](const int64_t* index) {
        return (static_cast<__int128_t>(index[0]) << 64) |
               (static_cast<uint64_t>(index[1]) ^ (uint64_t{1} << 63));
      };
      from_a = key(a) <= key(b) ? 1 : 0;
      from_b = key(a) >= key(b) ? 1 : 0;
    } else {
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        from_a = (a[axis] < b[axis] ? 1 : 0) | (a[axis] == b[axis] ? from_a : 0);
        from_b = (a[axis] > b[axis] ? 1 : 0) | (a[axis] == b[axis] ? from_b : 0);
      }
    }
    *steps++ = static_cast<uint8_t>(from_a + 2 * from_b);
    a += from_a * rank;
    b += from_b * rank;
  }
};

/// Each step waits for the one before, so a thread walks this many parts in turn.
constexpr int64_t kWalkers = 4;

template <class Rank>
void walk(std::span<Walker> walkers, Rank rank) {
  while (walkers.size() == kWalkers) {
    Walker w = walkers[0], x = walkers[1], y = walkers[2], z = walkers[3];
    const int64_t count =
        std::min({w.safe_steps(rank), x.safe_steps(rank), y.safe_steps(rank), z.safe_steps(rank)});
    if (count < 16) break;
    for (int64_t i = 0; i < count; ++i) w.step(rank), x.step(rank), y.step(rank), z.step(rank);
    std::ranges::copy(std::array{w, x, y, z}, walkers.begin());
  }
  for (Walker& walker : walkers) {
    Walker own = walker;
    while (own.a != own.a_end && own.b != own.b_end) own.step(rank);
    walker.steps = std::fill_n(own.steps, (own.a_end - own.a + own.b_end - own.b) / rank,
                               own.a != own.a_end ? 1 : 2);
  }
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
  if (a.rank == 0) {  // Each side has the one empty index, or nothing.
    parts_ = {{{0, 0}, 0}, {{a.count, b.count}, cut.count}};
    *steps_.data<uint8_t>() = static_cast<uint8_t>(a.count + 2 * b.count);
    return;
  }
  const int64_t walkers = cut.count < 1024 ? 1 : kWalkers;
  const int64_t parts = walkers * part_count(a.count + b.count);
  parts_.resize(parts + 1);
  parts_.back().in = {a.count, b.count};
  for (int64_t part = 1; part < parts; ++part) {
    const int64_t first = parts_[part].in[larger] = part_begin(part, parts, cut.count);
    parts_[part].in[1 - larger] =
        first_not_before(other, parts_[part - 1].in[1 - larger], cut.index(first));
  }
  const auto steps_of = [&](int64_t part) {
    return steps_.data<uint8_t>() + parts_[part].in[0] + parts_[part].in[1];
  };
  for_each_part(parts / walkers, [&](int64_t group) {
    std::array<Walker, kWalkers> own{};
    for (int64_t i = 0, part = group * walkers; i < walkers; ++i, ++part) {
      const auto first = parts_[part].in;
      const auto end = parts_[part + 1].in;
      own[i] = {a.index(first[0]).data(), a.index(end[0]).data(), b.index(first[1]).data(),
                b.index(end[1]).data(), steps_of(part)};
    }
    with_constant_rank(a.rank, [&](auto rank) { walk(std::span(own).first(walkers), rank); });
    for (int64_t i = 0, part = group * walkers; i < walkers; ++i, ++part)
      parts_[part + 1].out = own[i].steps - steps_of(part);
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
