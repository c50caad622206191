#include "feedmill/ops/array/pad_rows.h"

#include <bit>

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/ragged/rearrange.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

/// Picks the values of padded rows: source 0 is the tree's, and 1 the padding.
struct Padder {
  const Frame& frame;
  const Placement& placement;
  const int64_t* paddings;
  int64_t padding;
  Picker& picker;

  /// The items from `begin` up to `end` of a node's padded children along `axis`. `shape` is the
  /// padded one from that axis inward.
  void pick(int64_t axis, int64_t node, int64_t begin, int64_t end, Dims shape) const {
    const int64_t count = frame.axes[axis].count(node);
    const bool ends_flush = count < shape[0] ? placement.pads_left : placement.cuts_left;
    const int64_t lead = paddings != nullptr ? paddings[2 * axis]
                         : ends_flush        ? shape[0] - count
                                             : 0;
    const int64_t first = frame.axes[axis].begin(node) - lead;
    const int64_t own_begin = std::clamp(lead, begin, end);
    const int64_t own_end = std::clamp(lead + count, begin, end);
    if (shape.size() == 1) {
      if (lead > 0) picker.add(1, padding, own_begin - begin, 0);
      picker.add(0, own_end > own_begin ? first + own_begin : 0, own_end - own_begin);
      return picker.add(1, padding, end - own_end, 0);
    }
    const Dims inner = shape.subspan(1);
    if (own_begin > begin) picker.add(1, padding, (own_begin - begin) * element_count(inner), 0);
    const auto pick_child = [&](int64_t i) { pick(axis + 1, first + i, 0, inner[0], inner); };
    if (inner.size() == 1 && !frame.axes[axis + 1].is_ragged()) {
      picker.add_evenly(own_begin, own_end, pick_child);
    } else {
      for (int64_t i = own_begin; i < own_end; ++i) pick_child(i);
    }
    if (end > own_end) picker.add(1, padding, (end - own_end) * element_count(inner), 0);
  }
};

Error too_large(const Shape& shape, int64_t item, const Shape& padded_shape) {
  return data_error("item {} of the batch has shape {}, which exceeds the padded shape {}", item,
                    to_string(shape), describe(padded_shape));
}

/// The shape that a group's rows are padded to. `size(row, axis)` gives the rows' own shapes.
template <class Size>
Shape target_shape(const Layout& groups, int64_t group, const PaddedShape& padded,
                   const Size& size) {
  const int64_t first = groups.begin(group);
  Shape limit = padded.sizes;
  if (!padded.first_sizes.empty() && limit.rank() > 0 && limit[0] == kUnknown)
    limit[0] = padded.first_sizes[group];
  Shape target = limit;
  for (int64_t axis = 0; axis < target.rank(); ++axis) {
    if (limit[axis] != kUnknown && padded.cuts) continue;
    for (int64_t row = first; row < first + groups.count(group); ++row) {
      target[axis] = std::max(target[axis], size(row, axis));
      if (limit[axis] == kUnknown || target[axis] == limit[axis]) continue;
      for (int64_t i = 0; i < target.rank(); ++i) target[i] = size(row, i);
      throw too_large(target, row - first, limit);
    }
  }
  if (padded.multiple > 1 && limit.rank() > 0 && limit[0] == kUnknown)
    target[0] = checked_multiply(divide_rounding_up(target[0], padded.multiple), padded.multiple);
  return Shape{groups.count(group)} + target;
}

/// The size of a padded batch follows its longest row, and so varies widely. Asking for few sizes
/// keeps the pool's buffers in use few, and so in cache.
int64_t room_for(int64_t bytes) {
  constexpr int64_t kLargestInCache = 1 << 20;
  return bytes > kLargestInCache ? bytes : static_cast<int64_t>(std::bit_ceil<uint64_t>(bytes));
}

/// For vectors of numbers that are padded at their end, as most sequences are. Filling some rows at
/// once is far quicker than a fill of a random length after each, and they stay in cache for the
/// copy.
Array padded_vectors(const DenseColumn& vectors, const Layout& batches, const Array& padding) {
  constexpr int64_t kFilledAhead = 8 << 10;
  const int64_t size = item_size(padding.dtype());
  const int64_t total = batches.value_count();
  const Array slack =
      DenseColumn::repeated({padding, {}}, Buffer::kSlack / size).unrepeated().values;
  ArrayBuilder result(padding.dtype(), room_for(checked_multiply(total, size)) / size);
  auto* const out = result.extend(0);
  for (int64_t batch = 0, row = 0, at = 0; batch < batches.rows(); ++batch) {
    const int64_t length = batches.dim(batch, 1);
    for (const int64_t end = row + batches.dim(batch, 0); row < end; ++row, at += length) {
      if (at + length > result.size())
        result.append_copies(padding, 0,
                             std::min(at + length + kFilledAhead / size, total) - result.size());
      const int64_t bytes = vectors.layout.count(row) * size;
      copy_forward(vectors.values.items(), vectors.layout.begin(row) * size, bytes,
                   out + at * size);
      std::memcpy(out + at * size + bytes, slack.data(),
                  Buffer::kSlack);  // Over what that copy spoilt.
    }
  }
  return result.finish();
}

Column pad_sparse(const Column& column, const Layout& groups, PaddedShape padded_shape) {
  padded_shape.cuts = false;
  Column result = stack_sparse(column, groups);
  ArrayBuilder shapes(DType::int64);
  for (int64_t group = 0; group < groups.rows(); ++group) {
    const Shape shape = target_shape(groups, group, padded_shape, [&](int64_t row, int64_t axis) {
      return column.dense_shape().integers(row)[axis];
    });
    for (const int64_t size : shape) shapes.append_int64(size);
  }
  result.parts[kDenseShapePart].values = shapes.finish();
  return result;
}

}  // namespace

Array pad_rows(const Column& column, const Layout& shapes, const DenseColumn& padding,
               const Placement& placement) {
  const Tree tree = tree_of(column);
  if (tree.rank() == 0) return tree.values;
  // The work is shared out by the items along the first axis. Those of empty rows do not count.
  Frame items{tree.rows};
  items.add_dense([&](int64_t row) { return shapes.count(row) == 0 ? 0 : shapes.dim(row, 0); });
  items.add_dense([&](int64_t row) {
    return tree.rank() == 1 ? 1 : shapes.count(row) / std::max<int64_t>(shapes.dim(row, 0), 1);
  });
  const Axis& by_row = items.axes[0];
  return rearrange(
             items, items.axes[1], std::array{Nodes(tree.values), Nodes(padding.values)},
             [&](int64_t begin, int64_t end, Picker& picker) {
               by_row.for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
                 const Shape shape =
                     tree.rank() == 1 ? Shape{by_row.count(row)} : shapes.shape(row);
                 const int64_t* paddings = placement.paddings != nullptr
                                               ? placement.paddings->row_data<int64_t>(row)
                                               : nullptr;
                 Padder{tree, placement, paddings, padding.layout.begin(row), picker}.pick(
                     0, row, first - by_row.begin(row), last - by_row.begin(row), shape);
               });
             })
      .values;
}

Column pad_and_stack_rows(const Column& column, const Layout& groups,
                          const PaddedShape& padded_shape, const Array& padding,
                          const Placement& placement) {
  if (column.kind == Kind::sparse) return pad_sparse(column, groups, padded_shape);
  const Layout& rows = column.stored().layout;
  const Frame frame = column.ragged_rank() > 0 ? frame_of(column) : Frame();
  LayoutBuilder shapes(padded_shape.sizes.rank() + 1);
  for (int64_t group = 0; group < groups.rows(); ++group) {
    shapes.add(target_shape(groups, group, padded_shape, [&](int64_t row, int64_t axis) {
      return frame.rank() > 0 ? frame.bound(axis, row) : rows.dim(row, axis);
    }));
  }
  Layout layout = shapes.finish();
  if (!rows.is_repeated() && !padded_shape.cuts && layout.value_count() == rows.value_count()) {
    return DenseColumn{std::move(layout), column.stored().values};  // Nothing needs padding.
  }
  if (column.rank() == 1 && is_plain(column.dtype()) && !padded_shape.cuts && !placement.pads_left)
    return DenseColumn{layout, padded_vectors(column.stored(), layout, padding)};
  const DenseColumn fill = DenseColumn::repeated({padding, {}}, column.rows());
  return DenseColumn{layout, pad_rows(column, unstacked_layout(layout), fill, placement)};
}

}  // namespace feedmill
