// The ops that combine entries which share their index, or a part of it.

#include <algorithm>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/combine.h"
#include "feedmill/ops/math/fold.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/sparse/index_kernels.h"
#include "feedmill/ops/sparse/long_rows.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

/// One entry for each index that the entries have along `axes`, in row-major order.
struct Groups {
  Array indices;
  Array values;
};

Groups reduce_groups(Reduction reduction, const SparseTensor& input, const Shape& axes) {
  const Array& values = input.values().values();
  const auto reduced = [&](const Array& grouped, const Axis& runs) {
    return cast_values(collapse_runs(reduction, grouped, runs), values.dtype());
  };
  if (axes.rank() == 0) {
    return {Array::allocate(DType::int64, 0),
            reduced(values, Axis::uniform(std::min<int64_t>(values.size(), 1), values.size()))};
  }
  if (axes == Shape{0} && order_of(input).runs)
    return {order_of(input).runs->rows, reduced(values, order_of(input).runs->entries)};
  const SortedValues sorted = sort_values(input, axes);
  if (!sorted.has_repeats && axes.rank() == input.rank()) return {sorted.indices, sorted.values};
  const Axis runs =
      runs_of({sorted.indices.data<int64_t>(), values.size(), axes.rank()}, axes.rank());
  return {take(sorted.indices, integers_of(runs.splits()).first(runs.parents()), axes.rank()),
          reduced(sorted.values, runs)};
}

/// Requires long rows.
Array column_sums(const SparseTensor& matrix) {
  const Array in = reducible(matrix.values().values());
  const ReduceLoops loops = reduce_loops(Reduction::sum, in.dtype());
  Array result = Array::allocate(working_dtype(matrix.dtype()), matrix.dense_shape()[1]);
  const UnaryLoop narrow = cast_loop(loops.result, result.dtype());
  for_each_band(matrix, [&](const Band& band) {
    Array sums = Array::allocate(loops.result, band.columns);
    loops.clear(sums.mutable_data(), band.columns);
    for (const Range& range : band.entries) {
      if (range.count == 0) continue;
      loops.scatter(in.data() + range.begin * item_size(in.dtype()), range.count,
                    {&matrix.index(range.begin)[1], 2, band.first_column}, sums.mutable_data());
    }
    narrow(sums.data(), result.mutable_data() + band.first_column * item_size(result.dtype()),
           band.columns);
  });
  return cast_values(std::move(result), matrix.dtype());
}

/// For any axes, with no sort. `strides` are the result's, with 0 along the reduced axes.
Array reduce_by_scattering(Reduction reduction, const SparseTensor& input, const Shape& strides,
                           int64_t size) {
  const Entries entries = entries_of(input.indices());
  const bool keeps_one_axis = std::ranges::count(strides, 0) == strides.rank() - 1;
  const auto places_of = [&](int64_t begin, int64_t end, int64_t* scratch) -> Places {
    if (keeps_one_axis)
      return {&entries.index(begin)[std::ranges::max_element(strides) - strides.begin()],
              entries.rank};
    index_loops(entries.rank).write_offsets(entries.slice(begin, end), strides, 0, scratch);
    return {scratch};
  };
  const auto fold = [&](Reduction how, const Array& values) {
    return scatter_values(how, values, size, places_of);
  };
  Array result = cast_values(fold(reduction, input.values().values()), input.dtype());
  if (reduction == Reduction::sum) return result;
  const Array is_seen = fold(Reduction::max, tabulate(entries.count, [](int64_t) { return true; }));
  return take(result, integers_of(tabulate(size, [&](int64_t i) {
                return is_seen.data<uint8_t>()[i] != 0 ? i : kNowhere;
              })));
}

Element reduce(Reduction reduction, const Op& op, const SparseTensor& input) {
  if (reduction != Reduction::sum) check_no_repeats(input);
  const Shape chosen = chosen_axes(op, input.rank());
  const Spec spec = Spec::sparse(input.dtype(), input.dense_shape());
  const Shape shape = *reduced_spec(spec, chosen, op.get<bool>("keepdims")).shape;
  Shape kept;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (chosen[axis] == 0) kept.push_back(axis);
  }
  const bool is_sparse = op.get<bool>("output_is_sparse");
  if (!is_sparse && reduction == Reduction::sum && kept == Shape{1} &&
      has_long_rows(input, band_count(input)))
    return Tensor(column_sums(input), shape);
  if (!is_sparse && kept.rank() > 0 && !(kept == Shape{0} && order_of(input).runs)) {
    return Tensor(
        reduce_by_scattering(reduction, input, strides_of(*reduced_spec(spec, chosen, true).shape),
                             element_count(shape)),
        shape);
  }
  Groups groups = reduce_groups(reduction, input, kept);
  const int64_t count = groups.values.size();
  if (!is_sparse) {
    if (count == element_count(shape)) return Tensor(groups.values, shape);
    Array dense = zeros(input.dtype(), element_count(shape));
    put(groups.values, integers_of(groups.indices), dense);
    return Tensor(std::move(dense), shape);
  }
  if (shape.rank() > kept.rank()) {
    Array indices = tabulate(count * shape.rank(), [](int64_t) { return int64_t{0}; });
    const int64_t* in = groups.indices.data<int64_t>();
    for (int64_t entry = 0; entry < count; ++entry) {
      for (const int64_t axis : kept)
        indices.mutable_data<int64_t>()[entry * shape.rank() + axis] = *in++;
    }
    groups.indices = std::move(indices);
  }
  return sparse_of(std::move(groups.indices), std::move(groups.values), shape);
}

void define_reduction(std::string_view name, Reduction reduction, std::string_view doc) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_input");
    expect_numbers(args[0], "sp_input", /*complex_too=*/reduction == Reduction::sum);
    Spec result = reduced_spec(args[0], chosen_axes(op, args[0].rank()), op.get<bool>("keepdims"));
    result.kind = op.get<bool>("output_is_sparse") ? Kind::sparse : Kind::dense;
    return result;
  };
  define_op(fmt::format("sparse.{}(sp_input, axis: ints = None, keepdims: bool = False, "
                        "output_is_sparse: bool = False)",
                        name),
            doc, rule, PerElement{[=](const Op& op, Values args) {
              return reduce(reduction, op, args[0].sparse());
            }});
}

ElementSpec coalesce_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  if (!is_plain(args[0].dtype))
    throw type_error("{} values cannot be summed", name_of(args[0].dtype));
  return args[0];
}

Element coalesce(const Op& /*op*/, Values args) {
  SparseTensor input = args[0].sparse();
  if (has_canonical_order(input)) return input;
  Groups groups = reduce_groups(Reduction::sum, input, first_axes(input.rank()));
  return sparse_of(std::move(groups.indices), std::move(groups.values), input.dense_shape());
}

ElementSpec softmax_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_min_rank(args[0], 1, "sp_input");
  if (!is_floating(args[0].dtype))
    throw type_error("sp_input must hold floats, but is {}", to_string(args[0]));
  return args[0];
}

Element softmax(const Op& /*op*/, Values args) {
  const SparseTensor input = canonical(args[0].sparse());
  const Axis runs = input.rank() == 2 ? order_of(input).runs->entries
                                      : runs_of(entries_of(input.indices()), input.rank() - 1);
  Array terms = cast_values(input.values().values(), working_dtype(input.dtype()));
  const DType dtype = terms.dtype();
  const auto of_own_run = [&](Reduction reduction) {
    return spread({runs.parents(), {runs}}, 0,
                  cast_values(collapse_runs(reduction, terms, runs), dtype))
        .values;
  };
  terms = combine_values(Binary::subtract, terms, of_own_run(Reduction::max));
  terms = run_tile_loops(std::move(terms),
                         std::array{TileLoop{dtype, unary_loop(Transcendental::exp, dtype).run}});
  return Value(input).with_stored(cast_values(
      combine_values(Binary::divide, terms, of_own_run(Reduction::sum)), input.dtype()));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_reduce_ops() {
  define_reduction("reduce_sum", Reduction::sum, "The sums along the given axes, or along all.");
  define_reduction(
      "reduce_max", Reduction::max,
      "The largest entries. The implicit zeros take no part, and no entry at all gives 0.");
  define_op("sparse.coalesce(sp_input)",
            "The entries in row-major order, with the values at a repeated index summed.",
            coalesce_rule, PerElement{coalesce});
  define_op("sparse.softmax(sp_input)",
            "Over the entries along the last dimension; the implicit zeros take no part.",
            softmax_rule, PerElement{softmax});
}

}  // namespace
}  // namespace feedmill
