// The ops that make ragged values.

#include "feedmill/ops/ragged/construct.h"

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/combine.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

/// Appends the row splits that one element's partition stands for. `nrows` may be null.
using AppendSplits = void (*)(Dims given, int64_t values, const int64_t* nrows, ArrayBuilder& out);

void check_appended(const ArrayBuilder& splits, int64_t count, int64_t values,
                    std::string_view name) {
  check_row_splits(Dims(splits.data<int64_t>() + splits.size() - count, count), values, name);
}

void from_splits(Dims given, int64_t values, const int64_t* /*nrows*/, ArrayBuilder& out) {
  std::ranges::copy(given, out.extend<int64_t>(std::ssize(given)));
  check_appended(out, std::ssize(given), values, "row_splits");
}

void from_lengths(Dims given, int64_t values, const int64_t* /*nrows*/, ArrayBuilder& out) {
  auto* splits = out.extend<int64_t>(std::ssize(given) + 1);
  write_row_splits(given, splits);
  if (splits[given.size()] != values) {
    throw data_error("row_lengths add up to {}, but there are {} values", splits[given.size()],
                     values);
  }
}

void from_starts(Dims given, int64_t values, const int64_t* /*nrows*/, ArrayBuilder& out) {
  if (given.empty() ? values > 0 : given.back() > values) {
    throw data_error("row_starts {}, but there are {} values",
                     given.empty() ? "is empty" : fmt::format("ends at {}", given.back()), values);
  }
  *std::ranges::copy(given, out.extend<int64_t>(std::ssize(given) + 1)).out = values;
  check_appended(out, std::ssize(given) + 1, values, "row_starts");
}

void from_limits(Dims given, int64_t values, const int64_t* /*nrows*/, ArrayBuilder& out) {
  auto* splits = out.extend<int64_t>(std::ssize(given) + 1);
  splits[0] = 0;
  for (size_t i = 0; i < given.size(); ++i) {
    splits[i + 1] = given[i];
    if (splits[i + 1] < splits[i]) {
      throw data_error("row_limits must not decrease from 0, but row_limits[{}] = {} follows {}", i,
                       splits[i + 1], splits[i]);
    }
  }
  if (splits[given.size()] != values) {
    throw data_error("row_limits ends at {}, but there are {} values", splits[given.size()],
                     values);
  }
}

void from_rowids(Dims given, int64_t values, const int64_t* nrows, ArrayBuilder& out) {
  if (std::ssize(given) != values)
    throw data_error("there are {} value_rowids for {} values", given.size(), values);
  const int64_t rows = nrows != nullptr ? *nrows
                       : given.empty()  ? 0
                                        : checked_add(std::max(given.back(), int64_t{0}), 1);
  expect_at_least(rows, 0, "nrows");
  const std::span splits(out.extend<int64_t>(checked_add(rows, 1)), rows + 1);
  std::ranges::fill(splits, 0);
  for (int64_t i = 0, previous = 0; i < values; ++i) {
    const int64_t row = given[i];
    if (row < previous) {
      throw data_error(
          "value_rowids must not decrease from 0, but value_rowids[{}] = {} follows {}", i, row,
          previous);
    }
    if (row >= rows && nrows != nullptr)
      throw data_error("value_rowids[{}] = {} is out of range for {} rows", i, row, rows);
    splits[std::min(row, rows - 1) + 1] = i + 1;
    previous = row;
  }
  for (int64_t row = 0; row < rows; ++row) splits[row + 1] = std::max(splits[row + 1], splits[row]);
}

Spec partitioned_spec(const Op& op, Specs args, int64_t rows, int64_t length) {
  expect_not_sparse(args[0], "values");
  expect_min_rank(args[0], 1, "values");
  if (args.size() > 2) rows = size_operand(op, args[2], "nrows");
  return Spec::ragged(args[0].dtype, args[0].shape->replacing(0, 1, {rows, length}),
                      args[0].ragged_rank + 1);
}

Column with_outer_partition(Column values, DenseColumn partition) {
  values.kind = Kind::ragged;
  values.parts.insert(values.parts.begin() + 1, std::move(partition));
  return values;
}

/// The partition has `extra` more items than there are rows, unless it has one for each value.
void define_constructor(const std::string& partition, std::optional<int64_t> extra,
                        std::string_view doc) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    expect_index_vector(args[1], kUnknown, partition);
    return partitioned_spec(
        op, args, extra ? std::max((*args[1].shape)[0] - *extra, kUnknown) : kUnknown, kUnknown);
  };
  const auto kernel = [=](const Call& call) -> Columns {
    const std::optional<DenseColumn> nrows = extra ? std::nullopt : call.integers("nrows");
    return with_partition(std::move(call.args[0]), partition, *call.integers(partition),
                          nrows ? &*nrows : nullptr);
  };
  define_op(
      fmt::format("RaggedTensor.from_{0}(values, {0}: tensor[int64], {1}validate: bool = True)",
                  partition, extra ? "" : "nrows: tensor[int64] = None, "),
      doc, rule, kernel);
}

ElementSpec uniform_rule(const Op& op, Specs args) {
  const int64_t length = size_operand(op, args[1], "uniform_row_length");
  const int64_t values = args[0].rank() > 0 ? (*args[0].shape)[0] : kUnknown;
  return partitioned_spec(op, args, length > 0 && values != kUnknown ? values / length : kUnknown,
                          length);
}

Columns from_uniform_row_length(const Call& call) {
  const DenseColumn lengths = *call.integers("uniform_row_length");
  const std::optional<DenseColumn> nrows = call.integers("nrows");
  LayoutBuilder shapes(3);
  for (int64_t row = 0; row < call.rows; ++row) {
    const int64_t length = lengths.integer(row);
    const int64_t values = call.args[0].length(row);
    expect_at_least(length, 0, "uniform_row_length");
    const int64_t rows = nrows ? nrows->integer(row) : length == 0 ? 0 : values / length;
    expect_at_least(rows, 0, "nrows");
    if (checked_multiply(rows, length) != values) {
      throw data_error("{} values do not make {} rows of length {}", values,
                       nrows ? std::to_string(rows) : "whole", length);
    }
    shapes.add(Shape{rows, length, 0});
  }
  return with_outer_partition(std::move(call.args[0]),
                              {shapes.finish(), Array::allocate(DType::int64, 0)});
}

ElementSpec from_tensor_rule(const Op& op, Specs args) {
  const int64_t ragged_rank = op.get<int64_t>("ragged_rank");
  expect_at_least(ragged_rank, 1, "ragged_rank");
  expect_kind(args[0], Kind::dense, "tensor");
  expect_min_rank(args[0], checked_add(ragged_rank, 1), "tensor");
  if (args.size() > 2) throw argument_error("give lengths or padding, not both");
  Shape shape = *args[0].shape;
  if (const Spec* lengths = op.given(args, "lengths")) {
    expect_index_vector(*lengths, product_of(shape.before_axis(ragged_rank)), "lengths");
  } else if (const Spec* padding = op.given(args, "padding")) {
    expect_kind(*padding, Kind::dense, "padding");
    const Spec item = Spec::dense(padding->dtype, shape.from_axis(ragged_rank + 1));
    if (padding->rank() > item.rank() ||
        !are_compatible(*broadcast_specs(item, *padding).shape, *item.shape)) {
      throw argument_error("padding must broadcast to {}, but is {}", describe(*item.shape),
                           to_string(*padding));
    }
  }
  if (args.size() > 1) shape[ragged_rank] = kUnknown;
  return Spec::ragged(args[0].dtype, shape, ragged_rank);
}

/// For each parent along `axis`, its children up to the last that is not all padding.
Array unpadded_lengths(const Tree& tree, int64_t axis, const Column& padding) {
  const Array equal =
      combine_values(Binary::equal, tree.values, broadcast_to(tree_of(padding), tree).values);
  const Axis& own = tree.axes[axis];
  const Axis items = tree.merged(axis + 1, tree.rank());
  return tabulate(own.parents(), [&](int64_t parent) {
    const int64_t first = items.begin(own.begin(parent));
    int64_t end = items.begin(own.begin(parent + 1));
    while (end > first && equal.data<bool>()[end - 1]) --end;
    return end == first ? 0 : divide_rounding_up(end - first, items.count(own.begin(parent)));
  });
}

Tree from_tensor(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const int64_t axis = call.op.get<int64_t>("ragged_rank");
  if (call.args.size() == 1) return tree;
  Array lengths;
  if (const std::optional<DenseColumn> given = call.integers("lengths")) {
    const Axis rows = tree.merged(0, axis);
    for (int64_t row = 0; row < call.rows; ++row) {
      if (given->layout.count(row) == rows.count(row)) continue;
      throw data_error("there are {} lengths for {} rows", given->layout.count(row),
                       rows.count(row));
    }
    lengths = given->unrepeated().values;
  } else {
    lengths = unpadded_lengths(tree, axis, call.args[1]);
  }
  const Axis& own = tree.axes[axis];
  const Axis cut = Axis::ragged(own.parents(), [&](int64_t parent) {
    return std::clamp<int64_t>(integers_of(lengths)[parent], 0, own.count(parent));
  });
  Frame frame = tree.outer(axis);
  frame.axes.push_back(cut);
  return rearrange_children(std::move(frame), std::array{Nodes(tree, axis + 1)},
                            [&](int64_t, int64_t parent, Picker& picker) {
                              picker.add(0, own.begin(parent), cut.count(parent));
                            });
}

ElementSpec from_sparse_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "st_input");
  expect_rank(args[0], 2, "st_input");
  return Spec::ragged(args[0].dtype, {(*args[0].shape)[0], kUnknown}, 1);
}

Element from_sparse(const Op& /*op*/, Values args) {
  const SparseTensor input = canonical(args[0].sparse());
  const Entries entries = entries_of(input.indices());
  const RowRuns& runs = *order_of(input).runs;
  int64_t run = 0;
  const Axis rows = Axis::ragged(input.dense_shape()[0], [&](int64_t row) -> int64_t {
    if (run == runs.entries.parents() || integers_of(runs.rows)[run] != row) return 0;
    const int64_t count = runs.entries.count(run++);
    const Dims last = entries.index(runs.entries.begin(run) - 1);
    if (last[1] != count - 1)
      throw data_error("the row of the entry at {} has a gap before it", to_string(last));
    return count;
  });
  return RaggedTensor(Unchecked{}, input.values(), {Tensor(rows.splits(), {rows.parents() + 1})});
}

ElementSpec cut_rule(const Op& /*op*/, Specs args) {
  expect_not_sparse(args[0], "values");
  expect_min_rank(args[0], 1, "values");
  expect_not_sparse(args[1], "starts");
  expect_dtype(args[1], DType::boolean, "starts");
  if (!are_compatible(*args[0].shape, *args[1].shape)) {
    throw argument_error("starts must have shape {}, but is {}", describe(*args[0].shape),
                         to_string(args[1]));
  }
  const int64_t rank = args[0].rank();
  return Spec::ragged(args[0].dtype, args[0].shape->replacing(rank - 1, rank, {kUnknown, kUnknown}),
                      rank);
}

Tree cut(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const Tree given = tree_of(call.args[1]);
  common_outer(tree, given, tree.rank());
  Axis& last = tree.axes.back();
  Array starts = Array::allocate(DType::boolean, tree.values.size() + 1);
  std::copy_n(given.values.data(), given.values.size(), starts.mutable_data());
  for (int64_t parent = 0; parent <= last.parents(); ++parent)
    starts.mutable_data<bool>()[last.begin(parent)] = true;
  last = Mask(starts.slice(0, tree.values.size())).counts(last);
  tree.axes.push_back(Axis::ragged(Mask(starts).places()));
  return tree;
}

[[gnu::constructor(kDefineOps)]] void define_ragged_construct_ops() {
  define_constructor("row_splits", 1, "Row `i` is `values[row_splits[i]:row_splits[i + 1]]`.");
  define_constructor("row_lengths", 0, "Row `i` has the next `row_lengths[i]` values.");
  define_constructor("row_starts", 0, "Row `i` starts at `values[row_starts[i]]`.");
  define_constructor("row_limits", 0, "Row `i` ends before `values[row_limits[i]]`.");
  define_constructor("value_rowids", std::nullopt,
                     "`values[i]` lies in row `value_rowids[i]`. The last of those is the last "
                     "row, unless `nrows` is given.");
  define_op(
      "RaggedTensor.from_uniform_row_length(values, uniform_row_length: tensor[int64], nrows: "
      "tensor[int64] = None, validate: bool = True)",
      "Rows of one length, which is then part of the shape.", uniform_rule,
      from_uniform_row_length);
  define_op(
      "RaggedTensor.from_tensor(tensor: T, lengths: tensor[int64] = None, padding: T = None, "
      "ragged_rank: int = 1)",
      "The rows of a dense value along axis `ragged_rank`: whole, cut to `lengths`, or without the "
      "`padding` at their ends.",
      from_tensor_rule, tree_kernel(from_tensor));
  define_op("RaggedTensor.from_sparse(st_input)",
            "The rows of a sparse matrix whose entries have no gaps before them.", from_sparse_rule,
            PerElement{from_sparse});
  define_op(
      "ragged.cut(values, starts: tensor[bool])",
      "Cuts the last axis into rows, which start at its first value and wherever `starts` is true.",
      cut_rule, tree_kernel(cut));
}

}  // namespace

Column with_partition(Column values, std::string_view encoding, const DenseColumn& partition,
                      const DenseColumn* nrows) {
  const AppendSplits append =
      encoding == "row_splits"    ? from_splits
      : encoding == "row_lengths" ? from_lengths
      : encoding == "row_starts"  ? from_starts
      : encoding == "row_limits"  ? from_limits
      : encoding == "value_rowids"
          ? from_rowids
          : throw argument_error("{} is no kind of partition", quote(encoding));
  ArrayBuilder splits(DType::int64, partition.values.size() + values.rows());
  Layout layout = layout_of_lengths(values.rows(), [&](int64_t row) {
    const int64_t before = splits.size();
    append(partition.integers(row), values.length(row),
           nrows != nullptr ? nrows->row_data<int64_t>(row) : nullptr, splits);
    return splits.size() - before;
  });
  return with_outer_partition(std::move(values), {std::move(layout), splits.finish()});
}

}  // namespace feedmill
