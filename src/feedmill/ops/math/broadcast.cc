#include "feedmill/ops/math/broadcast.h"

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

/// Appends the values at `begin`, of shape `from`, broadcast to `to`, which has the same rank.
void expand(const Array& values, int64_t begin, Dims from, Dims to, ArrayBuilder& out) {
  const int64_t count = element_count(from);
  const int64_t target_count = element_count(to);
  if (target_count == 0) return;
  if (count == target_count) return out.append(values, begin, count);
  if (count == 1) return out.append_copies(values, begin, target_count);
  const int64_t step = from[0] == 1 ? 0 : count / from[0];
  for (int64_t i = 0; i < to[0]; ++i) {
    expand(values, begin + i * step, from.subspan(1), to.subspan(1), out);
  }
}

Shape with_rank(const Shape& shape, int64_t rank) {
  return Shape::filled(rank - shape.rank(), 1) + shape;
}

}  // namespace

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const int64_t rank = std::max(a.rank(), b.rank());
  Shape result = with_rank(a, rank);
  const Shape other = with_rank(b, rank);
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t size = other[axis];
    if (size == 1 || size == result[axis]) continue;
    if (result[axis] == 1 || result[axis] == kUnknown) {
      result[axis] = size;
    } else if (size != kUnknown) {
      throw argument_error("the shapes {} and {} do not broadcast", describe(a), describe(b));
    }
  }
  return result;
}

Layout broadcast_layouts(const Layout& a, const Layout& b) {
  if (a.is_uniform() && b.is_uniform()) {
    return Layout::uniform(a.rows(), broadcast_shapes(a.common_shape(), b.common_shape()));
  }
  if (a.rank() == 0) return b;
  if (b.rank() == 0 || (!a.is_uniform() && a.has_same_shapes(b))) return a;
  LayoutBuilder shapes(std::max(a.rank(), b.rank()));
  for (int64_t row = 0; row < a.rows(); ++row) {
    shapes.add(broadcast_shapes(a.shape(row), b.shape(row)));
  }
  return shapes.finish();
}

Array broadcast_values(const DenseColumn& column, const Layout& target) {
  const Layout& layout = column.layout;
  const bool same_counts = layout.is_uniform() && target.is_uniform()
                               ? layout.count(0) == target.count(0)
                               : layout.has_same_shapes(target);
  if (same_counts) return column.unrepeated().values;
  ArrayBuilder out(column.dtype(), target.value_count());
  for (int64_t row = 0; row < layout.rows(); ++row) {
    if (layout.count(row) == 1) {
      out.append_copies(column.values, layout.begin(row), target.count(row));
    } else {
      expand(column.values, layout.begin(row), with_rank(layout.shape(row), target.rank()),
             target.shape(row), out);
    }
  }
  return out.finish();
}

}  // namespace feedmill
