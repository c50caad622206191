#include "feedmill/ops/sparse/convert.h"

#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/ragged/view.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

ElementSpec to_dense_rule(const Op& /*op*/, std::span<const Spec> args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  if (args.size() > 1) expect_scalar(args[1], "default_value");
  return Spec::dense(args[0].dtype, *args[0].shape);
}

Columns to_dense_kernel(const Call& call) {
  const Column& input = call.args[0];
  const DenseColumn fill = fill_values(call, 1);
  LayoutBuilder shapes(input.rank());
  for (int64_t row = 0; row < call.rows; ++row) shapes.add(input.dense_shape().integers(row));
  Layout layout = shapes.finish();

  ArrayBuilder out(input.dtype(), layout.value_count());
  for (int64_t row = 0; row < call.rows; ++row) {
    const Entries entries = entries_of(input, row);
    const Dims shape = input.dense_shape().integers(row);
    Array order;
    if (!is_canonical(entries)) {
      check_no_repeats(entries);
      order = row_major_order(entries);
    }
    const auto fill_up_to = [&](int64_t place) {
      out.append_copies(fill.values, fill.layout.begin(row),
                        layout.begin(row) + place - out.size());
    };
    for (int64_t i = 0; i < entries.count; ++i) {
      const int64_t entry = order.size() == 0 ? i : order.data<int64_t>()[i];
      int64_t place = 0;
      for (int64_t axis = 0; axis < entries.rank; ++axis) {
        place = place * shape[axis] + entries.index(entry)[axis];
      }
      fill_up_to(place);
      out.append(input.stored().values, input.stored().layout.begin(row) + entry, 1);
    }
    fill_up_to(layout.count(row));
  }
  return DenseColumn{std::move(layout), out.finish()};
}

ElementSpec from_dense_rule(const Op& op, std::span<const Spec> args) {
  if (args[0].kind == Kind::sparse) throw type_error("the value is sparse already");
  if (!op.get<bool>("keep_zeros") && args[0].dtype == DType::variant) {
    throw type_error("variants have no zero");
  }
  return Spec::sparse(args[0].dtype, *args[0].shape);
}

Array nonzero_mask(const Array& values) {
  if (values.dtype() != DType::string) return cast_values(values, DType::boolean);
  Array mask = Array::allocate(DType::boolean, values.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    mask.mutable_data<bool>()[i] = !values.string_at(i).empty();
  }
  return mask;
}

Columns from_dense_kernel(const Call& call) {
  const Column& input = call.args[0];
  const int64_t rank = input.rank();
  const Array& values = input.stored().values;
  const bool keep_zeros = call.op.get<bool>("keep_zeros");
  const Array mask = keep_zeros ? Array() : nonzero_mask(values);
  ArrayBuilder indices(DType::int64, keep_zeros ? values.size() * rank : 0);
  ArrayBuilder dense_shapes(DType::int64, call.rows * rank);
  std::vector<Range> kept;
  int64_t total = 0;
  const Layout layout = layout_of_lengths(call.rows, [&](int64_t row) {
    const RaggedView view(input, row);
    const int64_t total_before = total;
    for (const int64_t size : view.bounding_shape()) dense_shapes.append_int64(size);
    view.for_each_value([&](const Shape& index, int64_t value) {
      if (!keep_zeros && !mask.data<bool>()[value]) return;
      std::copy(index.begin(), index.end(), indices.extend<int64_t>(rank));
      if (!keep_zeros) kept.push_back({0, value, 1});
      ++total;
    });
    return total - total_before;
  });
  return Column::sparse(
      {layout.with_inner_shape({rank}), indices.finish()},
      {layout, keep_zeros ? input.stored().unrepeated().values : join(std::array{&values}, kept)},
      {Layout::uniform(call.rows, {rank}), dense_shapes.finish()});
}

ElementSpec bag_rule(const Op& op, std::span<const Spec> args) {
  expect_kind(args[0], Kind::dense, "ids");
  expect_integers(args[0], "ids");
  expect_rank(args[0], 1, "ids");
  expect_at_least(op.get<int64_t>("size"), 0, "size");
  return Spec::sparse(DType::int64, {op.get<int64_t>("size")});
}

Columns bag_kernel(const Call& call) {
  const int64_t size = call.op.get<int64_t>("size");
  const DenseColumn input = call.args[0].stored().unrepeated();
  Array ids = cast_values(input.values, DType::int64).copy();
  ArrayBuilder indices(DType::int64, ids.size());
  ArrayBuilder counts(DType::int64, ids.size());
  const Layout layout = layout_of_lengths(call.rows, [&](int64_t row) {
    int64_t* id = ids.mutable_data<int64_t>() + input.layout.begin(row);
    int64_t* const end = id + input.layout.count(row);
    std::sort(id, end);
    const int64_t before = indices.size();
    while (id != end) {
      if (*id < 0 || *id >= size) throw data_error("the id {} is outside [0, {})", *id, size);
      int64_t* next = std::find_if(id, end, [&](int64_t other) { return other != *id; });
      indices.append_int64(*id);
      counts.append_int64(next - id);
      id = next;
    }
    return indices.size() - before;
  });
  return Column::sparse({layout.with_inner_shape({1}), indices.finish()}, {layout, counts.finish()},
                        DenseColumn::repeated(Tensor::of<int64_t>({size}), call.rows));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"sparse.to_dense", to_dense_rule, to_dense_kernel, {}, /*same_dtypes=*/true});
  define_op({"sparse.from_dense", from_dense_rule, from_dense_kernel});
  define_op({"sparse.bag_of_ids", bag_rule, bag_kernel});
}

}  // namespace
}  // namespace feedmill
