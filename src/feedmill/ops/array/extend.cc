// The ops that repeat, rotate or pad the items along each axis in turn.

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/ragged/rearrange.h"
#include "feedmill/ops/strings/ascii.h"

namespace feedmill {
namespace {

ElementSpec tile_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "input");
  expect_index_vector(args[1], args[0].rank(), "multiples");
  const Shape multiples =
      shape_operand(op, args[1], "multiples").value_or(Shape::filled(args[0].rank(), kUnknown));
  Spec result = args[0];
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    (*result.shape)[axis] = multiply_sizes((*result.shape)[axis], multiples[axis]);
  }
  return result;
}

void check_count(const DenseColumn& numbers, int64_t size, std::string_view name) {
  for (int64_t row = 0; row < (numbers.layout.is_repeated() ? 1 : numbers.rows()); ++row) {
    if (numbers.layout.count(row) != size)
      throw data_error("{} must hold {} numbers, not {}", name, size, numbers.layout.count(row));
  }
}

/// Whether every row of `numbers` has `neutral` at the `count` places from `first` on. Throws
/// unless each has `size` numbers, and if one of those places is negative.
bool is_neutral(const DenseColumn& numbers, int64_t first, int64_t count, int64_t neutral,
                int64_t size, std::string_view name) {
  check_count(numbers, size, name);
  bool all = true;
  for (int64_t row = 0; row < (numbers.layout.is_repeated() ? 1 : numbers.rows()); ++row) {
    for (const int64_t number : numbers.integers(row).subspan(first, count)) {
      if (number < 0) expect_at_least(number, 0, fmt::format("each of {}", name));
      all &= number == neutral;
    }
  }
  return all;
}

/// Whether the same happens to the children of all parents along the axis.
bool is_even(const Axis& axis, const DenseColumn& operand) {
  return axis.is_uniform() && operand.layout.is_repeated();
}

Tree tile(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const DenseColumn multiples = *call.integers("multiples");
  for (int64_t axis = tree.rank() - 1; axis >= 0; --axis) {
    if (is_neutral(multiples, axis, 1, 1, tree.rank(), "multiples")) continue;
    const Axis& own = tree.axes[axis];
    Frame frame = tree.outer(axis);
    frame.add_resized(own, [&](int64_t row, int64_t size) {
      return checked_multiply(size, multiples.integers(row)[axis]);
    });
    tree = rearrange_children(
        std::move(frame), std::array{Nodes(tree, axis + 1)},
        [&](int64_t row, int64_t parent, Picker& picker) {
          const int64_t copies = multiples.integers(row)[axis];
          const int64_t count = own.count(parent);
          if (count == 1) picker.add(0, own.begin(parent), copies, 0);
          for (int64_t i = 0; count > 1 && i < copies; ++i) picker.add(0, own.begin(parent), count);
        },
        is_even(own, multiples));
  }
  return tree;
}

ElementSpec roll_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "input");
  chosen_axes(op, args[0].rank());
  const int64_t axes = op.get<Shape>("axis").rank();
  args[1].rank() == 0 && axes == 1 ? expect_index_scalar(args[1], "shift")
                                   : expect_index_vector(args[1], axes, "shift");
  return args[0];
}

Tree roll(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const DenseColumn shifts = *call.integers("shift");
  const auto& axes = call.op.get<Shape>("axis");
  check_count(shifts, axes.rank(), "shift");
  for (int64_t i = 0; i < axes.rank(); ++i) {
    const int64_t axis = normalize_axis(axes[i], tree.rank());
    const Axis& own = tree.axes[axis];
    tree = rearrange_children(
        tree.outer(axis + 1), std::array{Nodes(tree, axis + 1)},
        [&](int64_t row, int64_t parent, Picker& picker) {
          const int64_t count = own.count(parent);
          const int64_t rest = count == 0 ? 0 : shifts.integers(row)[i] % count;
          const int64_t tail = rest < 0 ? rest + count : rest;
          picker.add(0, own.begin(parent) + count - tail, tail);
          picker.add(0, own.begin(parent), count - tail);
        },
        is_even(own, shifts));
  }
  return tree;
}

struct PadMode : Opaque {
  explicit PadMode(const Op& op) {
    const std::string name = ascii_lower(op.get<std::string>("mode"));
    if (name != "constant" && name != "reflect" && name != "symmetric") {
      throw argument_error("mode must be CONSTANT, REFLECT or SYMMETRIC, not {}",
                           quote(op.get<std::string>("mode")));
    }
    mirrors = name != "constant";
    skipped = name == "reflect" ? 1 : 0;
  }

  bool mirrors;
  int64_t skipped;  // The items at the edge that are not mirrored.
};

ElementSpec pad_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "tensor");
  expect_kind(args[1], Kind::dense, "paddings");
  expect_integers(args[1], "paddings");
  const Shape expected{args[0].rank(), 2};
  if (!are_compatible(*args[1].shape, expected)) {
    throw argument_error("paddings must have shape {}, but is {}", describe(expected),
                         to_string(args[1]));
  }
  if (args.size() > 2) expect_scalar(args[2], "constant_values");
  Shape paddings = op.known_integers("paddings").value_or(Shape());
  if (paddings.rank() != 2 * args[0].rank()) paddings = Shape::filled(2 * args[0].rank(), kUnknown);
  Spec result = args[0];
  for (int64_t i = 0; i < paddings.rank(); ++i) {
    (*result.shape)[i / 2] = add_sizes((*result.shape)[i / 2], std::max(paddings[i], kUnknown));
  }
  return result;
}

/// `skipped` items at each edge are not repeated.
Tree mirrored(Tree tree, const DenseColumn& paddings, int64_t skipped) {
  for (int64_t axis = tree.rank() - 1; axis >= 0; --axis) {
    if (is_neutral(paddings, 2 * axis, 2, 0, 2 * tree.rank(), "paddings")) continue;
    const Axis& own = tree.axes[axis];
    Frame frame = tree.outer(axis);
    frame.add_resized(own, [&](int64_t row, int64_t size) {
      const Dims sides = paddings.integers(row).subspan(2 * axis, 2);
      const int64_t most = std::max<int64_t>(size - skipped, 0);
      if (std::max(sides[0], sides[1]) > most) {
        throw argument_error("paddings {} exceed the {} items that axis {} has to mirror",
                             to_string(sides), most, axis);
      }
      return size + sides[0] + sides[1];
    });
    tree = rearrange_children(
        std::move(frame), std::array{Nodes(tree, axis + 1)},
        [&](int64_t row, int64_t parent, Picker& picker) {
          const int64_t* sides = paddings.row_data<int64_t>(row) + 2 * axis;
          const int64_t first = own.begin(parent);
          const int64_t count = own.count(parent);
          picker.add(0, first + sides[0] - 1 + skipped, sides[0], -1);
          picker.add(0, first, count);
          picker.add(0, first + count - 1 - skipped, sides[1], -1);
        },
        is_even(own, paddings));
  }
  return tree;
}

Columns pad(const Call& call) {
  const Column& input = call.args[0];
  const DenseColumn paddings = *call.integers("paddings");
  const auto& mode = call.op.prepared<PadMode>();
  if (mode.mirrors) return column_of(mirrored(tree_of(input), paddings, mode.skipped), 0);
  if (is_neutral(paddings, 0, 2 * input.rank(), 0, 2 * input.rank(), "paddings")) return input;
  Frame frame{call.rows};
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    frame.add_dense([&](int64_t row) {
      const Dims sides = paddings.integers(row).subspan(2 * axis, 2);
      return checked_add(input.stored().layout.dim(row, axis), checked_add(sides[0], sides[1]));
    });
  }
  const Layout shapes = dense_layout_of(frame);
  return DenseColumn{shapes,
                     pad_rows(input, shapes, call.fill_values("constant_values"), {&paddings})};
}

[[gnu::constructor(kDefineOps)]] void define_array_extend_ops() {
  define_op("tile(input, multiples: tensor[int64])",
            "Repeats the items along each axis that many times.", tile_rule, tree_kernel(tile));
  define_op("roll(input, shift: tensor[int64], axis: ints)",
            "Moves the items along each given axis on by its shift; those that fall off the end "
            "come first.",
            roll_rule, tree_kernel(roll));
  define_op(
      "pad(tensor: T, paddings: tensor[int64], mode: str = 'CONSTANT', constant_values: T = None)",
      "Adds `paddings[axis]`, two counts, before and after each axis of a dense value: "
      "`constant_values` or zeros, or the items mirrored with (SYMMETRIC) or without (REFLECT) the "
      "edge.",
      pad_rule, pad)
      .prepare = [](const Op& op) { return std::make_shared<PadMode>(op); };
}

}  // namespace
}  // namespace feedmill
