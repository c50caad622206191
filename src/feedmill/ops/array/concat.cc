// The ops that join values along an axis.

#include "feedmill/ops/array/reshape.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

/// Whether sizes along an axis may differ from part to part: it is inside the one that joins them,
/// and the result has a partition for it.
bool may_differ(int64_t other, int64_t axis, int64_t ragged_rank) {
  return other > axis && other <= ragged_rank;
}

Spec joined_spec(Specs parts, int64_t axis, int64_t ragged_rank) {
  Shape shape = parts[0].shape->replacing(axis, axis + 1, {0});
  for (const Spec& part : parts) ragged_rank = std::max(ragged_rank, part.ragged_rank);
  for (const Spec& part : parts) {
    for (int64_t i = 0; i < shape.rank(); ++i) {
      const int64_t size = (*part.shape)[i];
      if (i != axis && !may_differ(i, axis, ragged_rank) && !are_compatible({size}, {shape[i]})) {
        throw argument_error("the sizes along axis {} differ: {} and {}", i, shape[i], size);
      }
      const bool is_ragged =
          i > 0 && i <= ragged_rank && (size == kUnknown || shape[i] == kUnknown);
      shape[i] = i == axis                                       ? add_sizes(shape[i], size)
                 : is_ragged || may_differ(i, axis, ragged_rank) ? kUnknown
                                                                 : std::max(shape[i], size);
    }
  }
  return Spec::with_ragged_rank(parts[0].dtype, shape, ragged_rank);
}

void check_parts(Specs args) {
  for (const Spec& part : args) {
    expect_not_sparse(part, "each of values");
    expect_rank(part, args[0].rank(), "each of values");
  }
}

void check_same_dense_sizes(const Tree& a, int64_t axis, const Tree& b, int64_t axis_in_b,
                            int64_t rows) {
  const Axis& own = a.axes[axis];
  const Axis& other = b.axes[axis_in_b];
  if (own.is_ragged() || other.is_ragged()) return;
  for (int64_t row = 0; row < (own.is_uniform() && other.is_uniform() ? 1 : rows); ++row) {
    if (own.size_in(row) == other.size_in(row)) continue;
    throw data_error("the sizes along axis {} differ: {} and {}", axis, own.size_in(row),
                     other.size_in(row));
  }
}

Tree joined(std::vector<Tree> parts, int64_t axis, int64_t ragged_rank) {
  Frame frame = parts[0].outer(axis);
  std::vector<const Axis*> lengths;
  std::vector<Nodes> sources;
  for (int64_t i = axis + 1; i <= ragged_rank; ++i) parts[0].axes[i] = parts[0].axes[i].as_ragged();
  for (const Tree& part : parts) {
    frame = common_outer(frame, part, axis);
    for (int64_t i = axis + 1; i < part.rank(); ++i)
      check_same_dense_sizes(parts[0], i, part, i, part.rows);
    lengths.push_back(&part.axes[axis]);
    sources.emplace_back(part, axis + 1);
  }
  const auto total = [&](auto size_of, int64_t where) {
    int64_t sum = 0;
    for (const Axis* length : lengths) sum = checked_add(sum, (length->*size_of)(where));
    return sum;
  };
  if (std::any_of(lengths.begin(), lengths.end(), std::mem_fn(&Axis::is_ragged))) {
    frame.axes.push_back(
        Axis::ragged(frame.leaves(), [&](int64_t parent) { return total(&Axis::count, parent); }));
  } else {
    frame.add_dense([&](int64_t row) { return total(&Axis::size_in, row); });
  }
  return rearrange_children(
      std::move(frame), sources,
      [&](int64_t, int64_t parent, Picker& picker) {
        for (int64_t i = 0; i < std::ssize(lengths); ++i)
          picker.add(i, lengths[i]->begin(parent), lengths[i]->count(parent));
      },
      std::ranges::all_of(lengths, &Axis::is_uniform));
}

ElementSpec concat_rule(const Op& op, Specs args) {
  check_parts(args);
  return joined_spec(args, axis_of(op, args[0].rank()), 0);
}

Tree concat(const Call& call) {
  std::vector<Tree> parts;
  for (const Column& part : call.args) parts.push_back(tree_of(part));
  const int64_t axis = axis_of(call.op, parts[0].rank());
  return joined(std::move(parts), axis, call.result.leaf().ragged_rank);
}

ElementSpec stack_rule(const Op& op, Specs args, bool makes_ragged) {
  check_parts(args);
  const int64_t rank = args[0].rank();
  const int64_t axis = axis_of(op, rank + 1);
  std::vector<Spec> parts;
  for (const Spec& part : args) parts.push_back(expanded_spec(part, axis));
  return joined_spec(
      parts, axis,
      makes_ragged && axis < rank ? std::min(rank, std::max<int64_t>(axis + 1, 2)) : 0);
}

Tree stack(const Call& call) {
  const int64_t axis = axis_of(call.op, call.result.leaf().rank());
  std::vector<Tree> parts;
  for (const Column& part : call.args) parts.push_back(expanded(tree_of(part), axis));
  return joined(std::move(parts), axis, call.result.leaf().ragged_rank);
}

ElementSpec pad_along_rule(const Op& op, Specs args) {
  const Spec& data = args[0];
  expect_not_sparse(data, "data");
  const int64_t axis = axis_of(op, data.rank());
  const Shape expected = data.shape->replacing(0, axis + 1, {kUnknown});
  Shape shape = *data.shape;
  int64_t ragged_rank = data.ragged_rank;
  for (const Spec& pad : args.subspan(1)) {
    expect_not_sparse(pad, "a pad");
    if (!are_compatible(expected, *pad.shape)) {
      throw argument_error("a pad for axis {} of data with shape {} must have shape {}, not {}",
                           axis, describe(*data.shape), describe(expected), describe(*pad.shape));
    }
    shape[axis] = add_sizes(shape[axis], (*pad.shape)[0]);
    for (int64_t i = 1; i <= pad.ragged_rank; ++i) shape[axis + i] = kUnknown;
    if (pad.ragged_rank > 0) ragged_rank = std::max(ragged_rank, axis + pad.ragged_rank);
  }
  return Spec::with_ragged_rank(data.dtype, shape, ragged_rank);
}

Tree pad_along_dimension(const Call& call) {
  const Tree data = tree_of(call.args[0]);
  const int64_t axis = axis_of(call.op, data.rank());
  std::vector<Tree> pads;
  pads.reserve(2);
  std::vector<Nodes> sources = {{data, axis + 1}};
  for (const Column& column : call.args.subspan(1)) {
    const Tree& pad = pads.emplace_back(shared_tree_of(column));
    for (int64_t i = 1; i < pad.rank(); ++i)
      check_same_dense_sizes(data, axis + i, pad, i, call.rows);
    sources.emplace_back(pad, 1);
  }
  const Axis& own = data.axes[axis];
  Frame frame = data.outer(axis);
  frame.add_resized(own, [&](int64_t row, int64_t size) {
    for (const Tree& pad : pads) size = checked_add(size, pad.axes[0].size_in(row));
    return size;
  });
  const bool has_left = call.given("left_pad") != nullptr;
  const bool has_right = call.given("right_pad") != nullptr;
  return rearrange_children(
      std::move(frame), sources,
      [&](int64_t row, int64_t parent, Picker& picker) {
        const auto add_pad = [&](int64_t source, const Tree& pad) {
          picker.add(source, pad.axes[0].begin(pad.root(row)), pad.axes[0].size_in(row));
        };
        if (has_left) add_pad(1, pads.front());
        picker.add(0, own.begin(parent), own.count(parent));
        if (has_right) add_pad(std::ssize(pads), pads.back());
      },
      own.is_uniform() && std::ranges::all_of(pads, [](const Tree& pad) { return pad.rows == 1; }));
}

[[gnu::constructor(kDefineOps)]] void define_array_concat_ops() {
  define_op("concat(values: list[T], axis: int)", "Joins dense or ragged values along `axis`.",
            concat_rule, tree_kernel(concat));
  define_op(
      "stack(values: list[T], axis: int = 0)", "Joins dense or ragged values along a new axis.",
      [](const Op& op, Specs args) { return stack_rule(op, args, false); }, tree_kernel(stack));
  define_op(
      "ragged.stack(values: list[T], axis: int = 0)",
      "`stack` for values whose sizes differ along `axis`, or for an axis of 0 along the first "
      "two.",
      [](const Op& op, Specs args) { return stack_rule(op, args, true); }, tree_kernel(stack));
  define_op("pad_along_dimension(data: T, axis: int = -1, left_pad: T = None, right_pad: T = None)",
            "Puts pads before and after the values along `axis`. A pad has the shape of `data` "
            "from `axis` inward, with its own length along `axis`. Both may be dense or ragged.",
            pad_along_rule, tree_kernel(pad_along_dimension));
}

}  // namespace
}  // namespace feedmill
