#include "feedmill/ops/math/fold.h"

#include <algorithm>
#include <array>
#include <bit>

#include "feedmill/ops/array/block_copy.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// For long runs of one group whose places lie all over a large result. Each part takes the runs
/// that go to a range of its own, so no order changes.
void fold_scattered(const ReduceLoops& loops, const Array& in, const Axis& runs, Dims places,
                    Array& out) {
  const int64_t parts =
      std::clamp<int64_t>(in.size() / runs.parents() / 8, 1, part_count(in.size()));
  const int64_t size = item_size(out.dtype());
  for_each_part(parts, [&](int64_t part) {
    const int64_t low = part_begin(part, parts, out.size());
    const uint64_t range = part_begin(part + 1, parts, out.size()) - low;
    std::array<int64_t, 256> own;
    for (int64_t next = 0; next < runs.parents();) {
      int64_t count = 0;
      for (; next < runs.parents() && count < std::ssize(own); ++next) {
        own[count] = next;
        count += static_cast<uint64_t>(places[next] - low) < range ? 1 : 0;
      }
      for (int64_t i = 0; i < count; ++i) {
        const int64_t ahead = own[std::min(i + 12, count - 1)];
        const int64_t bytes = std::min(runs.count(ahead) * size, 4 * kCacheLine);
        for (int64_t byte = 0; byte < bytes + kCacheLine; byte += kCacheLine)
          __builtin_prefetch(out.data() + places[ahead] * size + std::min(byte, bytes), 1);
        loops.fold(in.data(), runs, own[i], own[i] + 1, places.data(), out.mutable_data());
      }
    }
  });
}

}  // namespace

Array reducible(const Array& values) {
  switch (values.dtype()) {
    case DType::boolean:
      return {DType::uint8, values.size(), values.items()};
    case DType::int8:
    case DType::int16:
    case DType::uint16:
      return cast_values(values, DType::int32);
    case DType::uint32:
      return cast_values(values, DType::int64);
    case DType::complex64:
      return cast_values(values, DType::complex128);
    default:
      return cast_values(values, working_dtype(values.dtype()));
  }
}

Array collapse_runs(Reduction reduction, const Array& values, const Axis& runs) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  Array out = Array::allocate(loops.result, runs.parents());
  parallel_for(runs.parents(), in.size(), [&](int64_t begin, int64_t end) {
    loops.collapse(in.data(), runs, begin, end, out.mutable_data());
  });
  return out;
}

Array fold_rows(Reduction reduction, const Array& values, const Axis& groups, int64_t width) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  const Axis results = Axis::uniform(groups.parents(), width);
  Array out = Array::allocate(loops.result, results.children());
  // Threads take whole groups, unless the rows are wide enough to share.
  const int64_t unit = width < 256 ? std::max<int64_t>(width, 1) : 1;
  parallel_for(out.size() / unit, in.size(), [&](int64_t begin, int64_t end) {
    results.for_each_share(
        begin * unit, end * unit, [&](int64_t group, int64_t first, int64_t last) {
          const int64_t start =
              groups.count(group) == 0 ? 0 : groups.begin(group) * width + first - group * width;
          loops.fold_rows(in.data() + start * item_size(in.dtype()), groups.count(group), width,
                          last - first, out.mutable_data() + first * item_size(out.dtype()));
        });
  });
  return out;
}

Array fold_runs(Reduction reduction, const Array& values, const Axis& runs, Dims places,
                const Axis& groups, int64_t count) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  Array out = Array::allocate(loops.result, count);
  parallel_for(count, [&](int64_t begin, int64_t end) {
    loops.clear(out.mutable_data() + begin * item_size(out.dtype()), end - begin);
  });
  if (groups.parents() == 1 && std::min(count, in.size()) >= kGrain &&
      in.size() >= 8 * runs.parents()) {
    fold_scattered(loops, in, runs, places, out);
    return out;
  }
  parallel_for(groups.parents(), in.size(), [&](int64_t begin, int64_t end) {
    loops.fold(in.data(), runs, groups.begin(begin), groups.begin(end), places.data(),
               out.mutable_data());
  });
  return out;
}

Array scatter_values(Reduction reduction, const Array& values, int64_t count,
                     const PlacesOf& places_of) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  // Each piece has a result of its own. Their number does not depend on the threads.
  const auto pieces = static_cast<int64_t>(std::bit_floor(
      std::clamp<uint64_t>(in.size() / std::max(saturating_multiply(count, 3), kGrain), 1, 4)));
  Array out = Array::allocate(loops.result, checked_multiply(pieces, count));
  for_each_part(pieces, [&](int64_t piece) {
    std::byte* const own = out.slice(piece * count, count).mutable_data();
    loops.clear(own, count);
    std::array<int64_t, 1024> places;
    for (int64_t begin = part_begin(piece, pieces, in.size()),
                 end = part_begin(piece + 1, pieces, in.size());
         begin < end; begin += std::ssize(places)) {
      const int64_t size = std::min(end - begin, std::ssize(places));
      loops.scatter(in.data() + begin * item_size(in.dtype()), size,
                    places_of(begin, begin + size, places.data()), own);
    }
  });
  if (pieces == 1) return out;
  return fold_rows(reduction, out, Axis::uniform(1, pieces), count);
}

}  // namespace feedmill
