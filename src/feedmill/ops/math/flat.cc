#include "feedmill/ops/math/flat.h"

#include <array>

#include "feedmill/ops/array/tabulate.h"
#include "feedmill/ops/array/tile_writer.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/float_chain.h"
#include "feedmill/tensor/array_builder.h"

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

Array combine_values(Binary function, Array a, Array b) {
  const DType dtype = a.dtype();
  return combine_values(function, std::move(a), std::move(b), dtype);
}

Array combine_values(Binary function, Array a, Array b, DType dtype) {
  if (dtype == DType::string) {
    return tabulate(a.size(), [&](int64_t i) {
      return (a.string_at(i) == b.string_at(i)) == (function == Binary::equal);
    });
  }
  const DType working = working_dtype(dtype);
  const DType result = is_comparison(function) ? DType::boolean : dtype;
  const BinaryLoop loop = binary_loop(function, working);
  const UnaryLoop widen = a.dtype() != working ? cast_loop(a.dtype(), working) : nullptr;
  const UnaryLoop narrow = is_half(result) ? cast_loop(working, result) : nullptr;
  const auto is_spare = [&](const Array& own) {
    return own.dtype() == result && own.items().is_unique();
  };
  const bool in_place = is_spare(a) || is_spare(b);
  Array out = !in_place ? Array::allocate(result, a.size()) : is_spare(a) ? a : b;
  const int64_t traffic = in_place ? 0 : a.nbytes() + b.nbytes() + out.nbytes();
  parallel_for(a.size(), [&, size = item_size(a.dtype())](int64_t begin, int64_t end) {
    alignas(kCacheLine) std::array<double, kTileValues> wide_a, wide_b;
    TileWriter writer(out.mutable_data() + begin * item_size(result), traffic);
    for (; begin < end; begin += kTileValues) {
      const int64_t count = std::min(kTileValues, end - begin);
      const void* x = a.data() + begin * size;
      const void* y = b.data() + begin * size;
      if (widen != nullptr) {
        widen(std::exchange(x, wide_a.data()), wide_a.data(), count);
        widen(std::exchange(y, wide_b.data()), wide_b.data(), count);
      }
      loop(x, y, narrow != nullptr ? static_cast<void*>(wide_a.data()) : writer.tile(), count);
      if (narrow != nullptr) narrow(wide_a.data(), writer.tile(), count);
      writer.advance(count * item_size(result));
    }
  });
  return out;
}

// The scalar is spread over one tile, so that one loop serves with and without broadcasting.
TileLoop loop_with_scalar(Binary function, const Array& scalar, bool scalar_is_first) {
  const bool commutes = function == Binary::add || function == Binary::multiply;
  if (scalar.dtype() == DType::float32 && (commutes || !scalar_is_first)) {
    if (std::optional<TileLoop> step = float_step(function, *scalar.data<float>())) return *step;
  }
  ArrayBuilder copies(scalar.dtype(), kTileValues);
  copies.append_copies(scalar, 0, kTileValues);
  return {is_comparison(function) ? DType::boolean : scalar.dtype(),
          [=, tile = copies.finish(), loop = binary_loop(function, scalar.dtype())](
              const void* in, void* out, int64_t count) {
            scalar_is_first ? loop(tile.data(), in, out, count) : loop(in, tile.data(), out, count);
          }};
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
  return fold_rows(reduction, out, Axis::uniform(1, pieces), count);
}

}  // namespace feedmill
