#include "feedmill/ops/array/pad_along_dimension.h"

#include "feedmill/ops/checks.h"
#include "feedmill/ops/ragged/writer.h"

namespace feedmill {
namespace {

void check_pad_shape(const Shape& data, int64_t axis, const Shape& pad) {
  const Shape expected = Shape{kUnknown} + data.from_axis(axis + 1);
  if (!are_compatible(expected, pad)) {
    throw argument_error("a pad for axis {} of data with shape {} must have shape {}, not {}", axis,
                         describe(data), describe(expected), describe(pad));
  }
}

ElementSpec rule(const Op& op, std::span<const Spec> args) {
  const Spec& data = args[0];
  expect_not_sparse(data, "data");
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), data.rank());
  Shape shape = *data.shape;
  int64_t ragged_rank = data.ragged_rank;
  for (const Spec& pad : args.subspan(1)) {
    expect_not_sparse(pad, "a pad");
    check_pad_shape(*data.shape, axis, *pad.shape);
    const int64_t added = (*pad.shape)[0];
    shape[axis] =
        shape[axis] == kUnknown || added == kUnknown ? kUnknown : checked_add(shape[axis], added);
    if (pad.ragged_rank > 0) ragged_rank = std::max(ragged_rank, axis + pad.ragged_rank);
  }
  return Spec::with_ragged_rank(data.dtype, shape, ragged_rank);
}

/// `parts` are in the result's order.
DenseColumn join_vectors(std::span<const Column* const> parts, int64_t rows) {
  Layout layout = layout_of_lengths(rows, [&](int64_t row) {
    int64_t length = 0;
    for (const Column* part : parts) length += part->stored().layout.count(row);
    return length;
  });
  ArrayBuilder out(parts[0]->dtype(), layout.value_count());
  for (int64_t row = 0; row < rows; ++row) {
    for (const Column* part : parts) {
      const DenseColumn& vectors = part->stored();
      out.append(vectors.values, vectors.layout.begin(row), vectors.layout.count(row));
    }
  }
  return {std::move(layout), out.finish()};
}

void pad_row(std::span<const Column* const> parts, const Column& data, int64_t row, int64_t axis,
             RaggedWriter& out) {
  const RaggedView view(data, row);
  Shape shape = view.shape();
  int64_t added = 0;
  for (const Column* pad : parts) {
    if (pad == &data) continue;
    check_pad_shape(shape, axis, RaggedView(*pad, row).shape());
    added += pad->length(row);
  }
  out.copy_outer_shape(view, axis);
  const int64_t parents = view.node_count(axis - 1);
  for (int64_t parent = 0; parent < parents; ++parent) {
    const RaggedView::Nodes own = view.children(axis, parent);
    out.add_children(axis, own.count + added);
    for (const Column* part : parts) {
      part == &data ? out.copy(axis, view, axis, own)
                    : out.copy(axis, {*part, row}, 0, {0, part->length(row)});
    }
  }
  shape[axis] += added;
  out.end_row(shape);
}

Columns kernel(const Call& call) {
  const Column& data = call.args[0];
  std::vector<const Column*> parts;
  for (const Column& arg : call.args) parts.push_back(&arg);
  if (call.op.get<bool>("has_left")) std::swap(parts[0], parts[1]);
  if (data.rank() == 1) return join_vectors(parts, call.rows);

  const int64_t axis = normalize_axis(call.op.get<int64_t>("axis"), data.rank());
  RaggedWriter out(call.result.leaf(), data.stored().values.size() * 5 / 4);
  for (int64_t row = 0; row < call.rows; ++row) pad_row(parts, data, row, axis, out);
  return out.finish();
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"pad_along_dimension", rule, kernel, {}, /*same_dtypes=*/true});
}

}  // namespace
}  // namespace feedmill
