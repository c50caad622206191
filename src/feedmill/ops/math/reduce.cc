// The reductions of dense and ragged values.

#include <algorithm>
#include <cmath>
#include <limits>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/combine.h"
#include "feedmill/ops/math/fold.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/ragged/overlay.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

Tree reduce_axis(Reduction reduction, const Tree& tree, int64_t axis) {
  if (const std::span inner = std::span(tree.axes).subspan(axis + 1);
      std::ranges::all_of(inner, &Axis::is_uniform)) {
    Frame frame = tree.outer(axis);
    frame.add_uniform(1);
    if (inner.empty())
      return {std::move(frame), collapse_runs(reduction, tree.values, tree.axes[axis])};
    for (const Axis& own : inner) frame.add_uniform(own.size());
    return {std::move(frame), fold_rows(reduction, tree.values, tree.axes[axis],
                                        tree.merged(axis + 1, tree.rank()).size())};
  }
  Overlay laid = overlay(tree, axis);
  Array values = fold_runs(reduction, tree.values, laid.runs, integers_of(laid.places), laid.groups,
                           laid.frame.leaves());
  return {std::move(laid.frame), std::move(values)};
}

/// Long rows are reduced in pieces first, which threads can share. The pieces have a fixed length,
/// so the result does not depend on who shares them.
Tree reduce_in_pieces(Reduction reduction, Tree tree, int64_t axis) {
  constexpr int64_t kPiece = 4096;
  const Axis own = tree.axes[axis];
  int64_t longest = own.size();
  for (int64_t parent = 0; !own.is_uniform() && parent < own.parents(); ++parent)
    longest = std::max(longest, own.count(parent));
  if (longest <= kPiece || tree.values.size() == 0) return reduce_axis(reduction, tree, axis);
  const Axis pieces = Axis::ragged(
      own.parents(), [&](int64_t parent) { return divide_rounding_up(own.count(parent), kPiece); });
  int64_t parent = 0;
  tree.axes[axis] = Axis::ragged(pieces.children(), [&](int64_t piece) {
    while (piece >= pieces.begin(parent + 1)) ++parent;
    return std::min(kPiece, own.count(parent) - (piece - pieces.begin(parent)) * kPiece);
  });
  tree.axes.insert(tree.axes.begin() + axis, pieces);
  tree = reduce_axis(reduction, tree, axis + 1);
  tree.axes.erase(tree.axes.begin() + axis + 1);
  return reduce_axis(reduction, tree, axis);
}

/// Leaves size 1 along the chosen axes. Neighbours among them are reduced as one.
Tree reduce_axes(Reduction reduction, Tree tree, const Shape& chosen) {
  for (int64_t end = tree.rank(), begin = 0; end > 0; end = begin - 1) {
    for (begin = end; begin > 0 && chosen[begin - 1] != 0;) --begin;
    if (begin == end) continue;
    tree.axes[begin] = tree.merged(begin, end);
    tree.axes.erase(tree.axes.begin() + begin + 1, tree.axes.begin() + end);
    tree = reduce_in_pieces(reduction, std::move(tree), begin);
    tree.axes.insert(tree.axes.begin() + begin, end - begin - 1, Axis(tree.axes[begin]));
  }
  return tree;
}

/// How many values have gone into each leaf of `reduced`.
Array counts_of(const Frame& input, const Frame& reduced, const Shape& chosen) {
  if (std::is_sorted(chosen.begin(), chosen.end())) {
    const Axis runs = input.merged(std::count(chosen.begin(), chosen.end(), 0), input.rank());
    return tabulate(runs.parents(), [&](int64_t run) { return runs.count(run); });
  }
  if (std::any_of(input.axes.begin(), input.axes.end(), std::mem_fn(&Axis::is_ragged))) {
    return reduce_axes(Reduction::sum, spread(input, 0, Tensor::scalar(true).values()), chosen)
        .values;
  }
  return spread(reduced, 0,
                tabulate(input.rows,
                         [&](int64_t row) {
                           int64_t count = 1;
                           for (int64_t axis = 0; axis < input.rank(); ++axis)
                             count *= chosen[axis] != 0 ? input.axes[axis].size_in(row) : 1;
                           return count;
                         }))
      .values;
}

/// What a minimum or maximum of nothing is: the dtype's last value, and for ragged floats, as in
/// TensorFlow, its last finite one.
Array extreme_of(DType dtype, bool is_largest, bool is_finite) {
  if (is_floating(dtype)) {
    const double most = !is_finite                 ? INFINITY
                        : dtype == DType::float16  ? 65504
                        : dtype == DType::bfloat16 ? 0x1.fep127
                        : dtype == DType::float32  ? std::numeric_limits<float>::max()
                                                   : std::numeric_limits<double>::max();
    return cast_values(Tensor::scalar(is_largest ? most : -most).values(), dtype);
  }
  return cast_values(Tensor::scalar((is_largest ? 1 : -1) * HUGE_VAL).values(),
                     dtype);  // Saturates.
}

void replace_empty(Array& values, const Array& counts, const Array& stand_in) {
  const Array all = cast_values(counts, DType::int64);
  for (int64_t i = 0; i < values.size(); ++i) {
    if (integers_of(all)[i] == 0)
      std::copy_n(stand_in.data(), stand_in.nbytes(),
                  values.mutable_data() + i * stand_in.nbytes());
  }
}

Spec checked_spec(const Op& op, const Spec& input) {
  expect_not_sparse(input, "input_tensor");
  return reduced_spec(input, chosen_axes(op, input.rank()), op.get<bool>("keepdims"));
}

ElementSpec mean_rule(const Op& op, Specs args) {
  expect_numbers(args[0], "input_tensor");
  const bool widens = args[0].kind == Kind::ragged && is_integer(args[0].dtype);
  return with_dtype(checked_spec(op, args[0]), widens ? DType::float64 : args[0].dtype);
}

/// The one count that `counts_of` would give for all, or kUnknown.
int64_t common_count(const Frame& input, const Shape& chosen) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (input.axes[axis].is_ragged()) return kUnknown;
    if (chosen[axis] != 0) count = multiply_sizes(count, input.axes[axis].size());
  }
  return count;
}

Columns mean(const Call& call) {
  const Tree input = tree_of(call.args[0]);
  const Shape chosen = chosen_axes(call.op, input.rank());
  const DType dtype = call.result.leaf().dtype;
  Tree tree = reduce_axes(Reduction::sum, input, chosen);
  const DType working =
      is_integer(dtype) || is_complex(dtype) ? tree.values.dtype() : DType::float64;
  const int64_t count = common_count(input, chosen);
  Array counts = cast_values(
      count != kUnknown ? Tensor::scalar(count).values() : counts_of(input, tree, chosen), working);
  if (is_integer(dtype))
    replace_empty(counts, counts, cast_values(Tensor::scalar(1).values(), working));
  Array sums = cast_values(std::move(tree.values), working);
  TileLoops loops = cast_loops(working, dtype);
  if (count != kUnknown) {
    loops.insert(loops.begin(),
                 loop_with_scalar(Binary::divide, counts, /*scalar_is_first=*/false));
  } else {
    sums = combine_values(Binary::divide, std::move(sums), counts);
  }
  tree.values = run_tile_loops(std::move(sums), loops);
  return reduced_column(std::move(tree), chosen, call.result.leaf());
}

std::string declaration_of(std::string_view name) {
  return fmt::format("math.reduce_{}(input_tensor, axis: ints = None, keepdims: bool = False)",
                     name);
}

void define_reduction(std::string_view name, Reduction reduction, bool is_logical,
                      std::string_view doc) {
  const auto rule = [=](const Op& op, Specs args) -> ElementSpec {
    is_logical ? expect_dtype(args[0], DType::boolean, "input_tensor")
               : expect_numbers(args[0], "input_tensor", reduction < Reduction::min);
    return checked_spec(op, args[0]);
  };
  define_op(declaration_of(name), doc, rule, [=](const Call& call) -> Columns {
    const Tree input = tree_of(call.args[0]);
    const Shape chosen = chosen_axes(call.op, input.rank());
    const DType dtype = input.values.dtype();
    Tree tree = reduce_axes(reduction, input, chosen);
    const int64_t first = std::find(chosen.begin(), chosen.end(), 1) - chosen.begin();
    const bool is_finite = call.args[0].kind == Kind::ragged &&
                           first <= call.args[0].ragged_rank() &&
                           call.op.find<Shape>("axis") != nullptr;
    const bool has_other_extreme = is_floating(dtype) ? is_finite : tree.values.dtype() != dtype;
    tree.values = cast_values(std::move(tree.values), dtype);
    if (reduction >= Reduction::min && !is_logical && has_other_extreme) {
      replace_empty(tree.values, counts_of(input, tree, chosen),
                    extreme_of(dtype, reduction == Reduction::min, is_finite));
    }
    return reduced_column(std::move(tree), chosen, call.result.leaf());
  });
}

[[gnu::constructor(kDefineOps)]] void define_math_reduce_ops() {
  define_reduction("sum", Reduction::sum, false,
                   "The sums along the given axes, or along all. Floats add up in 64 bits.");
  define_reduction("prod", Reduction::prod, false, "The products.");
  define_reduction(
      "min", Reduction::min, false,
      "The smallest values, or NaN if there is one. No values give the dtype's largest.");
  define_reduction(
      "max", Reduction::max, false,
      "The largest values, or NaN if there is one. No values give the dtype's smallest.");
  define_reduction("any", Reduction::max, true, "Whether any value is true.");
  define_reduction("all", Reduction::min, true, "Whether all values are true.");
  define_op(declaration_of("mean"),
            "The means. Those of dense integers are cut toward zero, and those of ragged ones are "
            "float64.",
            mean_rule, mean);
}

}  // namespace
}  // namespace feedmill
