#include "feedmill/ops/array/pad_along_dimension.h"

#include "feedmill/ops/checks.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

void check_pad_shape(const Shape& data, int64_t axis, const Shape& pad) {
  if (!are_compatible(Shape{kUnknown} + data.from_axis(axis + 1), pad)) {
    throw argument_error("a pad for axis {} of data with shape {} must have shape {}, not {}", axis,
                         describe(data), describe(Shape{kUnknown} + data.from_axis(axis + 1)),
                         describe(pad));
  }
}

ElementSpec rule(const Op& op, std::span<const Spec> args) {
  Spec result = args[0];
  if (result.kind == Kind::sparse) throw type_error("data must be dense or ragged, not sparse");
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), result.rank());
  if (axis < result.ragged_rank) {
    throw argument_error("axis {} lies outside a ragged dimension of {}", axis, to_string(result));
  }
  int64_t& size = (*result.shape)[axis];
  for (const Spec& pad : args.subspan(1)) {
    expect_kind(pad, Kind::dense, "a pad");
    check_pad_shape(*args[0].shape, axis, *pad.shape);
    const int64_t added = (*pad.shape)[0];
    size = size == kUnknown || added == kUnknown ? kUnknown : checked_add(size, added);
  }
  return result;
}

/// The pads of all rows. An absent one is null.
struct Pads {
  const DenseColumn* left;
  const DenseColumn* right;

  int64_t length(int64_t row) const {
    return (left != nullptr ? left->layout.dim(row, 0) : 0) +
           (right != nullptr ? right->layout.dim(row, 0) : 0);
  }

  void surround(int64_t row, const Array& values, int64_t begin, int64_t count,
                ArrayBuilder& out) const {
    if (left != nullptr) out.append(left->values, left->layout.begin(row), left->layout.count(row));
    out.append(values, begin, count);
    if (right != nullptr) {
      out.append(right->values, right->layout.begin(row), right->layout.count(row));
    }
  }
};

DenseColumn pad_vectors(const DenseColumn& data, const Pads& pads) {
  const Layout& rows = data.layout;
  Layout layout = layout_of_lengths(
      rows.rows(), [&](int64_t row) { return rows.count(row) + pads.length(row); });
  ArrayBuilder out(data.dtype(), layout.value_count());
  for (int64_t row = 0; row < rows.rows(); ++row) {
    pads.surround(row, data.values, rows.begin(row), rows.count(row), out);
  }
  return {std::move(layout), out.finish()};
}

DenseColumn pad_dense(const DenseColumn& data, int64_t axis, const Pads& pads) {
  const Layout& rows = data.layout;
  if (rows.rank() == 1) return pad_vectors(data, pads);
  LayoutBuilder shapes(rows.rank());
  for (int64_t row = 0; row < rows.rows(); ++row) {
    Shape shape = rows.shape(row);
    shape[axis] = checked_add(shape[axis], pads.length(row));
    shapes.add(shape);
  }
  Layout layout = shapes.finish();
  ArrayBuilder out(data.dtype(), layout.value_count());
  for (int64_t row = 0; row < rows.rows(); ++row) {
    const int64_t run = element_count(rows.shape(row).from_axis(axis));
    for (int64_t begin = rows.begin(row); out.size() < layout.begin(row + 1); begin += run) {
      pads.surround(row, data.values, begin, run, out);
    }
  }
  return {std::move(layout), out.finish()};
}

Column pad_innermost_ragged(Column data, const Pads& pads) {
  const DenseColumn& flat = data.stored();
  DenseColumn splits = data.parts.back().unrepeated();
  ArrayBuilder new_splits(DType::int64, splits.values.size());
  ArrayBuilder out(data.dtype(), flat.values.size());
  LayoutBuilder shapes(flat.layout.rank());
  for (int64_t row = 0; row < data.rows(); ++row) {
    Shape shape = flat.layout.shape(row);
    const int64_t inner = element_count(shape.from_axis(1));
    const Dims old = splits.integers(row);
    new_splits.append_int64(0);
    for (int64_t i = 1; i < std::ssize(old); ++i) {
      pads.surround(row, flat.values, flat.layout.begin(row) + old[i - 1] * inner,
                    (old[i] - old[i - 1]) * inner, out);
      new_splits.append_int64(shape[0] = old[i] + i * pads.length(row));
    }
    shapes.add(shape);
  }
  data.parts.back() = {std::move(splits.layout), new_splits.finish()};
  return data.with_stored({shapes.finish(), out.finish()});
}

Columns kernel(const Call& call) {
  const Column& data = call.args[0];
  const int64_t axis = normalize_axis(call.op.get<int64_t>("axis"), data.rank());
  const int64_t flat_axis = axis - data.ragged_rank();
  const size_t right_index = call.op.get<bool>("has_left") ? 2 : 1;
  const Pads pads{right_index == 2 ? &call.args[1].stored() : nullptr,
                  right_index < call.args.size() ? &call.args[right_index].stored() : nullptr};
  for (const Column& pad : call.args.subspan(1)) {
    for (int64_t row = 0; row < call.rows && pad.rank() > 1; ++row) {
      check_pad_shape(data.stored().layout.shape(row), flat_axis, pad.stored().layout.shape(row));
    }
  }
  if (data.ragged_rank() > 0 && flat_axis == 0) return pad_innermost_ragged(data, pads);
  return data.with_stored(pad_dense(data.stored(), flat_axis, pads));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"pad_along_dimension", rule, kernel, {}, /*same_dtypes=*/true});
}

}  // namespace
}  // namespace feedmill
