#include "feedmill/ops/ragged/broadcast.h"

#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

int64_t broadcast_sizes(int64_t a, int64_t b, int64_t axis) {
  if (a != b && a != 1 && b != 1) {
    throw data_error("the sizes along axis {} differ and do not broadcast: {} and {}", axis, a, b);
  }
  return a == 1 ? b : a;
}

/// The axis that the trees' own broadcast to. They have the same nodes above it.
Axis common_axis(std::span<const Tree> trees, int64_t axis) {
  bool all_uniform = true;
  for (const Tree& tree : trees) {
    if (tree.axes[axis].is_ragged()) return tree.axes[axis];
    all_uniform &= tree.axes[axis].is_uniform();
  }
  const auto size = [&](int64_t row) {
    int64_t common = 1;
    for (const Tree& tree : trees)
      common = broadcast_sizes(common, tree.axes[axis].size_in(row), axis);
    return common;
  };
  Frame frame = trees[0].outer(axis);
  all_uniform ? frame.add_uniform(size(0)) : frame.add_dense(size);
  return frame.axes.back();
}

bool has_sizes_of(const Frame& frame, int64_t axis, const Axis& target) {
  const Axis& own = frame.axes[axis];
  if (own.is_ragged()) check_same_sizes(target, own, axis);
  if (own.is_ragged() || (own.is_uniform() && own.size() == target.size())) return true;
  if (own.size() == 1 || target.is_ragged()) return false;
  for (int64_t row = 0; row < frame.rows; ++row) {
    if (own.size_in(row) != target.size_in(row)) return false;
  }
  return true;
}

void fit(Tree& tree, int64_t axis, const Axis& target) {
  if (has_sizes_of(tree, axis, target)) {
    tree.axes[axis] = target;
  } else {
    tree = stretch(tree, axis, target);
  }
}

}  // namespace

Spec broadcast_specs(const Spec& a, const Spec& b) {
  const int64_t rank = std::max(a.rank(), b.rank());
  Shape shape = Shape::filled(rank, 1);
  Shape is_ragged = Shape::filled(rank, 0);
  int64_t ragged_rank = 0;
  for (const Spec* spec : {&a, &b}) {
    const int64_t missing = rank - spec->rank();
    if (spec->ragged_rank > 0) ragged_rank = std::max(ragged_rank, missing + spec->ragged_rank);
    for (int64_t axis = 0; axis < spec->rank(); ++axis) {
      const int64_t size = (*spec->shape)[axis];
      int64_t& common = shape[missing + axis];
      if (size == kUnknown && axis > 0 && axis <= spec->ragged_rank) is_ragged[missing + axis] = 1;
      if (size == 1 || size == common) continue;
      if (common == 1 || common == kUnknown) {
        common = size;
      } else if (size != kUnknown) {
        throw argument_error("the shapes {} and {} do not broadcast", describe(*a.shape),
                             describe(*b.shape));
      }
    }
  }
  for (int64_t axis = 0; axis < rank; ++axis)
    shape[axis] = is_ragged[axis] != 0 ? kUnknown : shape[axis];
  return Spec::with_ragged_rank(a.dtype, shape, ragged_rank);
}

Tree stretch(const Tree& tree, int64_t axis, const Axis& target) {
  const Axis& own = tree.axes[axis];
  Frame frame = tree.outer(axis);
  frame.axes.push_back(target);
  if (own.is_ragged() && target.is_ragged() && own.splits().data() == target.splits().data())
    return tree;
  if (own.size() == 1) return spread(std::move(frame), axis, {tree, axis + 1});
  for (int64_t parent = 0; parent < own.parents(); ++parent) {
    if (own.count(parent) != 1 && own.count(parent) != target.count(parent)) {
      throw data_error("the sizes along axis {} differ and do not broadcast: {} and {}", axis,
                       own.count(parent), target.count(parent));
    }
  }
  return rearrange_children(std::move(frame), std::array{Nodes(tree, axis + 1)},
                            [&](int64_t, int64_t parent, Picker& picker) {
                              picker.add(0, own.begin(parent), target.count(parent),
                                         own.count(parent) == 1 ? 0 : 1);
                            });
}

Tree with_rank(Tree tree, int64_t rank) {
  tree.axes.insert(tree.axes.begin(), rank - tree.rank(), Axis::uniform(tree.rows, 1));
  return tree;
}

Tree hollow(Frame frame, DType dtype) {
  frame.add_uniform(0);
  return {std::move(frame), Array::allocate(dtype, 0)};
}

void broadcast(std::span<Tree> trees) {
  int64_t rank = 0;
  for (const Tree& tree : trees) rank = std::max(rank, tree.rank());
  // Scalars wait for the result's frame, and then take one pass.
  std::vector<Tree> tensors;
  for (Tree& tree : trees) {
    if (tree.rank() > 0) tensors.push_back(with_rank({tree, std::move(tree.values)}, rank));
  }
  if (rank == 0) return;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const Axis target = common_axis(tensors, axis);
    for (Tree& tree : tensors) fit(tree, axis, target);
  }
  const Frame frame = tensors[0];
  auto next = tensors.begin();
  for (Tree& tree : trees)
    tree = tree.rank() > 0 ? std::move(*next++) : spread(frame, 0, tree.values);
}

Frame broadcast_frames(std::vector<Frame> frames) {
  std::vector<Tree> trees;
  for (Frame& frame : frames) trees.push_back(hollow(std::move(frame)));
  broadcast(trees);
  return trees[0].outer(trees[0].rank() - 1);
}

Tree broadcast_to(Tree tree, const Frame& frame) {
  if (tree.rank() == 0) return spread(frame, 0, tree.values);
  tree = with_rank(std::move(tree), frame.rank());
  for (int64_t axis = 0; axis < frame.rank(); ++axis) {
    const Axis& own = tree.axes[axis];
    if (own.is_uniform() && own.size() != 1) check_same_sizes(own, frame.axes[axis], axis);
    // Rows without parents too, as in a block of their own.
    const bool are_dense = !own.is_ragged() && !frame.axes[axis].is_ragged();
    for (int64_t row = 0; are_dense && !own.is_uniform() && row < frame.rows; ++row) {
      if (own.size_in(row) != 1)
        check_same_sizes(Axis::uniform(0, own.size_in(row)),
                         Axis::uniform(0, frame.axes[axis].size_in(row)), axis);
    }
    fit(tree, axis, frame.axes[axis]);
  }
  return tree;
}

}  // namespace feedmill
