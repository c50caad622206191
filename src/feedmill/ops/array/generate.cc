// The ops that make new values from a few numbers.

#include <cmath>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/array/transpose.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"

namespace feedmill {
namespace {

DType dtype_or(const Op& op, DType otherwise) {
  const auto* given = op.find<DType>("dtype");
  return given != nullptr ? *given : otherwise;
}

void expect_plain(DType dtype) {
  if (!is_plain(dtype)) throw type_error("dtype must be a number or bool, not {}", name_of(dtype));
}

DenseColumn constant_column(bool one, DType dtype, int64_t rows) {
  return DenseColumn::repeated(
      {one ? cast_values(Tensor::scalar(true).values(), dtype) : Array::zero(dtype), {}}, rows);
}

ElementSpec fill_rule(const Op& op, Specs args) {
  expect_scalar(args[1], "value");
  return Spec{Kind::dense, args[1].dtype, shape_operand(op, args[0], "dims")};
}

void define_like(std::string_view declaration, std::string_view doc, bool one) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    const DType dtype = dtype_or(op, args[0].dtype);
    if (one) expect_plain(dtype);
    return with_dtype(args[0], dtype);
  };
  define_op(declaration, doc, rule, [=](const Call& call) -> Columns {
    Array& values = call.args[0].parts[0].values;
    values = filled({values.size()}, constant_column(one, call.result.leaf().dtype, 1)).values;
    return std::move(call.args[0]);
  });
}

template <class T>
int64_t range_size(T start, T limit, T delta) {
  if (delta == 0) throw argument_error("delta cannot be 0");
  if (delta > 0 ? !(start <= limit) : !(start >= limit)) {
    throw argument_error("a delta of {} does not lead from {} to {}", delta, start, limit);
  }
  long double size = 0;
  if constexpr (std::is_integral_v<T>) {
    size = std::ceil((static_cast<long double>(limit) - start) / delta);
  } else {
    size = std::ceil((limit - start) / delta);
  }
  if (!(size < 0x1p62L)) throw argument_error("the range from {} to {} is too long", start, limit);
  return static_cast<int64_t>(size);
}

ElementSpec range_rule(const Op& op, Specs args) {
  for (const Spec& arg : args) {
    expect_scalar(arg, "each of start, limit and delta");
    expect_numbers(arg, "each of start, limit and delta", /*complex_too=*/false);
  }
  Spec result = Spec::dense(dtype_or(op, args[0].dtype), {kUnknown});
  expect_numbers(result, "the result", /*complex_too=*/false);
  const bool has_limit = op.given(args, "limit") != nullptr;
  const auto start = has_limit ? op.known_integers("start") : Shape{0};
  const auto limit = op.known_integers(has_limit ? "limit" : "start");
  const auto delta = op.known_integers("delta");
  if (start && limit && delta && is_integer(result.dtype))
    result.shape = {range_size((*start)[0], (*limit)[0], (*delta)[0])};
  return result;
}

template <class T>
Tree range_of(const Call& call) {
  const auto numbers = [](const DenseColumn& column) {
    return DenseColumn{column.layout, cast_values(column.values, dtype_of<T>())};
  };
  const Column* given_limit = call.given("limit");
  const DenseColumn start = given_limit != nullptr
                                ? numbers(call.args[0].stored())
                                : constant_column(false, dtype_of<T>(), call.rows);
  const DenseColumn limit =
      numbers((given_limit != nullptr ? *given_limit : call.args[0]).stored());
  const DenseColumn delta = numbers(call.args.back().stored());
  Frame frame{call.rows};
  frame.add_dense([&](int64_t row) {
    return range_size(*start.row_data<T>(row), *limit.row_data<T>(row), *delta.row_data<T>(row));
  });
  Array values = Array::allocate(dtype_of<T>(), frame.leaves());
  parallel_for(values.size(), [&](int64_t begin, int64_t end) {
    frame.axes[0].for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
      using Sum = Wrapping<T>;  // `i * step` may overflow where the sum does not.
      const int64_t base = frame.axes[0].begin(row);
      const auto origin = static_cast<Sum>(*start.row_data<T>(row));
      const auto step = static_cast<Sum>(*delta.row_data<T>(row));
      T* const out = values.mutable_data<T>() + base;
      for (int64_t i = first - base; i < last - base; ++i)
        out[i] = static_cast<T>(origin + static_cast<Sum>(i) * step);
    });
  });
  return {std::move(frame), cast_values(std::move(values), call.result.leaf().dtype)};
}

Tree range(const Call& call) {
  const DType dtype = call.result.leaf().dtype;
  if (dtype == DType::int32 && call.args[0].dtype() == dtype) return range_of<int32_t>(call);
  if (is_integer(dtype)) return range_of<int64_t>(call);
  return dtype == DType::float64 ? range_of<double>(call) : range_of<float>(call);
}

/// One more axis, along which each of `numbers` turns on that place or, for a prefix, those before.
/// Each line is a window on one pattern: off, on once and off; or on, then off.
Tree switched_on(Tree numbers, const std::function<int64_t(int64_t row)>& size,
                 const DenseColumn& off, const DenseColumn& on, bool is_prefix) {
  numbers.add_dense(size);
  const Axis last = numbers.axes.back();
  const bool is_shared = off.layout.is_repeated() && on.layout.is_repeated();
  int64_t longest = 0;
  for (int64_t row = 0; row < numbers.rows && numbers.leaves() > 0; ++row)
    longest = std::max(longest, last.size_in(row));
  const auto line = [&](int64_t row) {
    return is_shared ? longest : std::min(longest, last.size_in(row));
  };
  Frame frame{is_shared ? 1 : numbers.rows};
  frame.add_dense([&](int64_t row) {
    return is_prefix ? checked_multiply(line(row), 2)
                     : checked_add(checked_multiply(line(row), 2), 1);
  });
  const Tree patterns =
      rearrange_children(std::move(frame), std::array{Nodes(off.values), Nodes(on.values)},
                         [&](int64_t row, int64_t, Picker& picker) {
                           if (!is_prefix) picker.add(0, off.layout.begin(row), line(row), 0);
                           picker.add(1, on.layout.begin(row), is_prefix ? line(row) : 1, 0);
                           picker.add(0, off.layout.begin(row), line(row), 0);
                         });
  const Dims all = integers_of(numbers.values);
  const auto shift_of = [is_prefix](int64_t number, int64_t count) {
    if (is_prefix) return std::min(std::max<int64_t>(number, 0), count);
    return static_cast<int64_t>(std::min<uint64_t>(number, count));
  };
  if (is_shared && last.is_uniform() && is_plain(on.dtype())) {
    const Array starts =
        tabulate(std::ssize(all), [=](int64_t i) { return longest - shift_of(all[i], longest); });
    return {numbers, take_windows(patterns.values, integers_of(starts), longest)};
  }
  return rearrange_children(numbers, std::array{Nodes(patterns.values)},
                            [&](int64_t row, int64_t parent, Picker& picker) {
                              const int64_t count = last.count(parent);
                              picker.add(0,
                                         patterns.axes[0].begin(patterns.root(row)) + line(row) -
                                             shift_of(all[parent], count),
                                         count);
                            });
}

Tree integer_tree_of(const Column& column) {
  Tree tree = tree_of(column);
  tree.values = as_int64(tree.values);
  return tree;
}

int64_t one_hot_axis(const Op& op, int64_t rank) {
  return op.find<int64_t>("axis") != nullptr ? axis_of(op, rank + 1) : rank;
}

ElementSpec one_hot_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "indices");
  expect_integers(args[0], "indices");
  const DType dtype = dtype_or(op, args.size() > 2 ? args[2].dtype : DType::float32);
  for (const Spec& value : args.subspan(2)) {
    expect_scalar(value, "each of on_value and off_value");
    expect_dtype(value, dtype, "each of on_value and off_value");
  }
  if (op.given(args, "on_value") == nullptr) expect_plain(dtype);
  const int64_t axis = one_hot_axis(op, args[0].rank());
  if (args[0].kind == Kind::ragged && axis <= args[0].ragged_rank) {
    throw argument_error("axis {} must come after the {} ragged ones", axis, args[0].ragged_rank);
  }
  const int64_t depth = size_operand(op, args[1], "depth");
  return Spec::with_ragged_rank(dtype, args[0].shape->replacing(axis, axis, {depth}),
                                args[0].ragged_rank);
}

Columns one_hot(const Call& call) {
  const Column indices(call.args[0].stored());
  const DenseColumn depth = *call.integers("depth");
  const Column* on = call.given("on_value");
  Tree tree = switched_on(
      integer_tree_of(indices), [&](int64_t row) { return depth.integer(row); },
      call.fill_values("off_value"),
      on != nullptr ? on->stored() : constant_column(true, call.result.leaf().dtype, call.rows),
      /*is_prefix=*/false);
  const int64_t axis = one_hot_axis(call.op, call.args[0].rank()) - call.args[0].ragged_rank();
  tree = transposed(tree, moving_axis(tree.rank(), tree.rank() - 1, axis));
  return call.args[0].with_stored(column_of(tree, 0).stored());
}

ElementSpec sequence_mask_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "lengths");
  expect_integers(args[0], "lengths");
  expect_plain(op.get<DType>("dtype"));
  const int64_t size = args.size() > 1 ? size_operand(op, args[1], "maxlen") : kUnknown;
  return Spec::with_ragged_rank(op.get<DType>("dtype"), *args[0].shape + Shape{size},
                                args[0].ragged_rank);
}

Tree sequence_mask(const Call& call) {
  const Tree lengths = integer_tree_of(call.args[0]);
  const std::optional<DenseColumn> maxlen = call.integers("maxlen");
  const auto size = [&](int64_t row) {
    if (maxlen) return maxlen->integer(row);
    int64_t longest = 0;
    for (int64_t i = lengths.first_node(lengths.rank(), row),
                 end = lengths.first_node(lengths.rank(), row + 1);
         i < end; ++i) {
      longest = std::max(longest, integers_of(lengths.values)[i]);
    }
    return longest;
  };
  const DType dtype = call.result.leaf().dtype;
  return switched_on(lengths, size, constant_column(false, dtype, call.rows),
                     constant_column(true, dtype, call.rows), /*is_prefix=*/true);
}

[[gnu::constructor(kDefineOps)]] void define_array_generate_ops() {
  define_op("fill(dims: tensor[int64], value)",
            "A dense value of the shape `dims` with `value` in every place.", fill_rule,
            tree_kernel([](const Call& call) {
              return filled(frame_of_shapes(*call.integers("dims")), call.args[1].stored());
            }));
  define_like("zeros_like(input, dtype: dtype = None)",
              "Zeros or empty strings in place of the stored values.", false);
  define_like("ones_like(input, dtype: dtype = None)", "Ones in place of the stored values.", true);
  define_op("range(start: T, limit: T = None, delta: T = 1, dtype: dtype = None)",
            "The numbers from `start` up to `limit`, `delta` apart, or from 0 up to `start`.",
            range_rule, tree_kernel(range));
  define_op(
      "one_hot(indices: tensor[int64], depth: tensor[int64], on_value: T = None, off_value: T = "
      "None, axis: int = None, dtype: dtype = None)",
      "A new axis of size `depth`, by default the last, with `on_value` or 1 at each index and "
      "`off_value` or 0 elsewhere. An index out of range turns nothing on. The default dtype is "
      "float32.",
      one_hot_rule, one_hot);
  define_op(
      "sequence_mask(lengths: tensor[int64], maxlen: tensor[int64] = None, dtype: dtype = 'bool')",
      "A new last axis of size `maxlen`, or the largest length, that is true in the first `length` "
      "places.",
      sequence_mask_rule, tree_kernel(sequence_mask));
}

}  // namespace
}  // namespace feedmill
