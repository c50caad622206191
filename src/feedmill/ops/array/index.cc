#include "feedmill/ops/array/index.h"

#include <algorithm>

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

void expect_sliceable(const Spec& spec) {
  if (spec.kind == Kind::sparse) throw type_error("a sparse value cannot be indexed");
  expect_min_rank(spec, 1, "the value");
}

int64_t checked_position(const Op& op, int64_t length) {
  const int64_t position = op.get<int64_t>("position");
  if (position < -length || position >= length) {
    throw argument_error("{} is out of range for a dimension of size {}", position, length);
  }
  return position < 0 ? position + length : position;
}

/// The part of a dimension that a slice op selects.
Range slice_range(const Op& op, int64_t length) {
  const auto bound = [&](std::string_view name, int64_t absent) {
    const auto* given = op.find<int64_t>(name);
    if (given == nullptr) return absent;
    return std::clamp<int64_t>(*given < 0 ? *given + length : *given, 0, length);
  };
  const int64_t start = bound("start", 0);
  return {0, start, std::max<int64_t>(bound("stop", length) - start, 0)};
}

ElementSpec index_rule(const Op& op, std::span<const Spec> args) {
  expect_sliceable(args[0]);
  if (const int64_t length = (*args[0].shape)[0]; length != kUnknown) checked_position(op, length);
  Spec item = unstacked_spec(args[0]);
  item.kind = item.value_kind();
  return item;
}

Columns index_kernel(const Call& call) {
  const Column& column = call.args[0];
  std::vector<Range> picks;
  picks.reserve(call.rows);
  for (int64_t row = 0, first = 0; row < call.rows; first += column.length(row++)) {
    picks.push_back({0, first + checked_position(call.op, column.length(row)), 1});
  }
  const Column slices = unstack_rows(column);
  Column items = join(std::array{&slices}, picks);
  if (items.ragged_rank() == 0) items.kind = Kind::dense;
  return items;
}

ElementSpec slice_rule(const Op& op, std::span<const Spec> args) {
  expect_sliceable(args[0]);
  Spec result = args[0];
  int64_t& length = (*result.shape)[0];
  const int64_t count = slice_range(op, std::max<int64_t>(length, 0)).count;
  if (length != kUnknown) length = count;
  return result;
}

DenseColumn slice_dense(const Op& op, const DenseColumn& column) {
  LayoutBuilder shapes(column.layout.rank());
  std::vector<Range> ranges;
  for (int64_t row = 0; row < column.rows(); ++row) {
    Shape shape = column.layout.shape(row);
    const Range range = slice_range(op, shape[0]);
    const int64_t inner = element_count(Dims(shape).subspan(1));
    ranges.push_back({0, column.layout.begin(row) + range.begin * inner, range.count * inner});
    shape[0] = range.count;
    shapes.add(shape);
  }
  return {shapes.finish(), join(std::array{&column.values}, ranges)};
}

Value slice_ragged(const Op& op, const RaggedTensor& ragged) {
  Range range = slice_range(op, ragged.nrows());
  std::vector<Tensor> nested;
  for (const Tensor& level : ragged.nested_row_splits()) {
    const Dims splits = level.span<int64_t>().subspan(range.begin, range.count + 1);
    ArrayBuilder rebased(DType::int64, range.count + 1);
    for (const int64_t split : splits) rebased.append_int64(split - splits[0]);
    nested.emplace_back(rebased.finish(), Shape{range.count + 1});
    range = {0, splits[0], splits.back() - splits[0]};
  }
  Shape shape = ragged.flat_values().shape();
  const int64_t inner = element_count(shape.from_axis(1));
  shape[0] = range.count;
  const Array values =
      ragged.flat_values().values().slice(range.begin * inner, range.count * inner);
  return RaggedTensor(Unchecked{}, Tensor(values, shape), std::move(nested));
}

Columns slice_kernel(const Call& call) {
  if (call.args[0].kind == Kind::dense) return slice_dense(call.op, call.args[0].stored());
  return per_element([](const Op& op, std::span<const Value> args) -> Element {
    return slice_ragged(op, args[0].ragged());
  })(call);
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"index", index_rule, index_kernel});
  define_op({"slice", slice_rule, slice_kernel});
}

}  // namespace
}  // namespace feedmill
