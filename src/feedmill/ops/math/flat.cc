#include "feedmill/ops/math/flat.h"

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// In a dtype that has ReduceLoops.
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

}  // namespace

Array combine_values(Binary function, Array a, Array b) {
  if (a.dtype() == DType::string) {
    return tabulate(a.size(), [&](int64_t i) {
      return (a.string_at(i) == b.string_at(i)) == (function == Binary::equal);
    });
  }
  const DType dtype = is_comparison(function) ? DType::boolean : a.dtype();
  const DType working = working_dtype(a.dtype());
  a = cast_values(std::move(a), working);
  b = cast_values(std::move(b), working);
  const DType raw = working_dtype(dtype);
  Array out = raw == working && a.items().is_unique()   ? a
              : raw == working && b.items().is_unique() ? b
                                                        : Array::allocate(raw, a.size());
  parallel_for(a.size(), [&, loop = binary_loop(function, working)](int64_t begin, int64_t end) {
    const int64_t skipped = begin * item_size(working);
    loop(a.data() + skipped, b.data() + skipped, out.mutable_data() + begin * item_size(raw),
         end - begin);
  });
  return cast_values(std::move(out), dtype);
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

Array fold_runs(Reduction reduction, const Array& values, const Axis& runs, Dims places,
                const Axis& groups, int64_t count) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  Array out = Array::allocate(loops.result, count);
  parallel_for(count, [&](int64_t begin, int64_t end) {
    loops.clear(out.mutable_data() + begin * item_size(out.dtype()), end - begin);
  });
  parallel_for(groups.parents(), in.size(), [&](int64_t begin, int64_t end) {
    loops.fold(in.data(), runs, groups.begin(begin), groups.begin(end), places.data(),
               out.mutable_data());
  });
  return out;
}

Array scatter_values(Reduction reduction, const Array& values, int64_t count,
                     const std::function<void(int64_t, int64_t, int64_t*)>& write_places) {
  const Array in = reducible(values);
  const ReduceLoops loops = reduce_loops(reduction, in.dtype());
  // Each piece has a result of its own. Their number does not depend on the threads.
  const int64_t pieces = std::clamp<int64_t>(in.size() / 16 / std::max(count, kGrain / 16), 1, 4);
  Array out = Array::allocate(loops.result, checked_multiply(pieces, count));
  for_each_part(pieces, [&](int64_t piece) {
    std::byte* const own = out.slice(piece * count, count).mutable_data();
    loops.clear(own, count);
    std::array<int64_t, 1024> places;
    for (int64_t begin = part_begin(piece, pieces, in.size()),
                 end = part_begin(piece + 1, pieces, in.size());
         begin < end; begin += std::ssize(places)) {
      const int64_t size = std::min(end - begin, std::ssize(places));
      write_places(begin, begin + size, places.data());
      loops.fold(in.data() + begin * item_size(in.dtype()), Axis::uniform(size, 1), 0, size,
                 places.data(), own);
    }
  });
  if (pieces == 1) return out;
  return fold_runs(reduction, out, Axis::uniform(pieces, count), std::vector<int64_t>(pieces),
                   Axis::uniform(1, pieces), count);
}

}  // namespace feedmill
