#include "feedmill/ops/sparse/broadcast.h"

#include <array>
#include <vector>

#include "feedmill/ops/array/block_copy.h"
#include "feedmill/ops/ragged/axis.h"
#include "feedmill/ops/sparse/index_kernels.h"

namespace feedmill {

Shape broadcast_side(const Shape& sparse, const Shape& dense) {
  bool fits = dense.rank() <= sparse.rank();
  Shape shape = Shape::filled(fits ? sparse.rank() - dense.rank() : 0, 1) + dense;
  for (int64_t axis = 0; fits && axis < shape.rank(); ++axis) {
    fits = shape[axis] == 1 || are_compatible({shape[axis]}, {sparse[axis]});
  }
  if (!fits) {
    throw argument_error("the dense shape {} does not broadcast to the sparse one, {}",
                         describe(dense), describe(sparse));
  }
  return shape;
}

Column combine_with_dense(const TileCombiner& combiner, const Column& sparse,
                          const DenseColumn& dense, bool dense_is_first) {
  const int64_t rank = sparse.rank();
  std::vector<int64_t> strides;  // Of each row's dense value in turn.
  const Axis rows = Axis::ragged(sparse.rows(), [&](int64_t row) {
    const Shape shape(sparse.dense_shape().integers(row));
    for (const int64_t stride : strides_of(broadcast_side(shape, dense.layout.shape(row))))
      strides.push_back(stride);
    return sparse.stored().layout.count(row);
  });
  const IndexLoops loops = index_loops(rank);
  const auto at_entries = [&](int64_t begin, int64_t count, std::byte* scratch) {
    std::array<int64_t, kTileValues> places;
    rows.for_each_share(begin, begin + count, [&](int64_t row, int64_t first, int64_t last) {
      loops.write_offsets(
          entries_of(sparse, row).slice(first - rows.begin(row), last - rows.begin(row)),
          Dims(strides).subspan(row * rank, rank), dense.layout.begin(row), &places[first - begin]);
    });
    const int64_t size = item_size(dense.dtype());
    gather_blocks(dense.values.data(), size, Dims(places).first(count), size, scratch);
    return scratch;
  };
  DenseColumn stored = sparse.stored().unrepeated();
  stored.values = combine_tiles(combiner, std::move(stored.values), at_entries, dense_is_first);
  return sparse.with_stored(std::move(stored));
}

}  // namespace feedmill
