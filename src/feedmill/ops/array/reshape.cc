// The ops that give the same values another shape.

#include "feedmill/ops/array/reshape.h"

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

/// The same dense values with the shape `shape_of(row)`.
template <class ShapeOf>
DenseColumn reshaped(const DenseColumn& column, bool is_same_in_all, const ShapeOf& shape_of) {
  const Shape first = shape_of(0);
  Array values = column.unrepeated().values;
  if (is_same_in_all) return {Layout::uniform(column.rows(), first), std::move(values)};
  LayoutBuilder shapes(first.rank());
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Shape shape = shape_of(row);
    if (shape.rank() != first.rank()) throw data_error("the results differ in rank");
    shapes.add(shape);
  }
  return {shapes.finish(), std::move(values)};
}

ElementSpec reshape_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "tensor");
  std::optional<Shape> shape = shape_operand(op, args[1], "shape");
  if (shape && args[0].shape->is_known() &&
      std::count(shape->begin(), shape->end(), kUnknown) <= 1 &&
      std::count(shape->begin(), shape->end(), 0) == 0) {
    shape = resolved_shape(*args[0].shape, *shape);
  }
  return Spec{Kind::dense, args[0].dtype, shape};
}

Columns reshape(const Call& call) {
  const DenseColumn& input = call.args[0].stored();
  const DenseColumn wanted = *call.integers("shape");
  return reshaped(input, input.layout.is_uniform() && wanted.layout.is_repeated(),
                  [&](int64_t row) {
                    return resolved_shape(input.layout.shape(row), Shape(wanted.integers(row)));
                  });
}

Shape without_ones(const Shape& shape) {
  Shape rest;
  for (const int64_t size : shape) {
    if (size != 1) rest.push_back(size);
  }
  return rest;
}

Error not_one(int64_t axis, int64_t size) {
  return argument_error("axis {} has size {}, not 1", axis, size);
}

bool squeezes_all(const Op& op) {
  return op.find<Shape>("axis") == nullptr || op.get<Shape>("axis").rank() == 0;
}

ElementSpec squeeze_rule(const Op& op, Specs args) {
  const Spec& input = args[0];
  expect_not_sparse(input, "input");
  if (squeezes_all(op)) {
    if (input.kind == Kind::ragged) throw argument_error("a ragged input needs an axis");
    if (!input.shape->is_known()) return Spec{Kind::dense, input.dtype};
    return Spec::dense(input.dtype, without_ones(*input.shape));
  }
  const Shape chosen = chosen_axes(op, input.rank());
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    const int64_t size = (*input.shape)[axis];
    if (chosen[axis] != 0 && !are_compatible({size}, {1})) throw not_one(axis, size);
  }
  return reduced_spec(input, chosen, false);
}

Columns squeeze(const Call& call) {
  if (squeezes_all(call.op)) {
    const DenseColumn& input = call.args[0].stored();
    return reshaped(input, input.layout.is_uniform(),
                    [&](int64_t row) { return without_ones(input.layout.shape(row)); });
  }
  Tree tree = tree_of(call.args[0]);
  const Shape chosen = chosen_axes(call.op, tree.rank());
  for (int64_t axis = tree.rank() - 1; axis >= 0; --axis) {
    if (chosen[axis] == 0) continue;
    const Axis& own = tree.axes[axis];
    for (int64_t parent = 0; parent < own.parents() && own.size() != 1; ++parent) {
      if (own.count(parent) != 1) throw not_one(axis, own.count(parent));
    }
    for (int64_t row = 0; row < tree.rows && !own.is_ragged(); ++row) {
      if (own.size_in(row) != 1) throw not_one(axis, own.size_in(row));
    }
    tree.axes.erase(tree.axes.begin() + axis);
  }
  return column_of(tree, call.result.leaf().ragged_rank);
}

std::pair<int64_t, int64_t> merged_axes(const Op& op, int64_t rank) {
  const int64_t outer = normalize_axis(op.get<int64_t>("outer_axis"), rank);
  const int64_t inner = normalize_axis(op.get<int64_t>("inner_axis"), rank);
  if (outer > inner) throw argument_error("outer_axis {} comes after inner_axis {}", outer, inner);
  return {outer, inner + 1};
}

ElementSpec merge_rule(const Op& op, Specs args) {
  const Spec& input = args[0];
  expect_not_sparse(input, "the value");
  const auto [begin, end] = merged_axes(op, input.rank());
  const int64_t size = product_of(Dims(*input.shape).subspan(begin, end - begin));
  return Spec::with_ragged_rank(
      input.dtype, input.shape->replacing(begin, end, {size}),
      std::max(input.ragged_rank - (end - 1 - begin), std::min(begin, input.ragged_rank)));
}

Tree merge_dims(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const auto [begin, end] = merged_axes(call.op, tree.rank());
  tree.axes[begin] = tree.merged(begin, end);
  tree.axes.erase(tree.axes.begin() + begin + 1, tree.axes.begin() + end);
  return tree;
}

ElementSpec ensure_rule(const Op& op, Specs args) {
  const auto* wanted = op.find<Shape>("shape");
  Spec result = args[0];
  if (wanted == nullptr) return result;
  if (!are_compatible(*result.shape, *wanted)) {
    throw argument_error("the shape {} is not {}", describe(*result.shape), describe(*wanted));
  }
  for (int64_t axis = 0; axis < result.rank(); ++axis) {
    (*result.shape)[axis] = std::max((*result.shape)[axis], (*wanted)[axis]);
  }
  return result;
}

Columns ensure_shape(const Call& call) {
  Column& x = call.args[0];
  const auto* wanted = call.op.find<Shape>("shape");
  if (wanted == nullptr || x.spec().shape == call.result.leaf().shape) return std::move(x);
  Tree tree = x.kind == Kind::sparse ? Tree() : tree_of(x);
  for (int64_t row = 0; row < call.rows; ++row) {
    const Shape own =
        x.kind == Kind::sparse ? Shape(x.dense_shape().integers(row)) : tree.shape(row);
    if (!are_compatible(own, *wanted))
      throw data_error("the shape {} is not {}", describe(own), describe(*wanted));
  }
  if (x.kind != Kind::ragged) return std::move(x);
  for (int64_t axis = 1; axis < tree.rank(); ++axis) {
    if ((*wanted)[axis] == kUnknown) continue;
    const Axis uniform = Axis::uniform(tree.nodes(axis), (*wanted)[axis]);
    check_same_sizes(std::exchange(tree.axes[axis], uniform), uniform, axis);
  }
  return column_of(tree, x.ragged_rank());
}

/// One row of a transposed tree, as lines along its last axis.
class Lines {
 public:
  Lines(const Shape& old_shape, const Shape& permutation)
      : sizes_(permuted(old_shape, permutation)), strides_(old_shape) {
    for (int64_t axis = old_shape.rank() - 1, stride = 1; axis >= 0; stride *= old_shape[axis--])
      strides_[axis] = stride;
    strides_ = permuted(strides_, permutation);
  }

  int64_t length() const { return sizes_[sizes_.rank() - 1]; }
  int64_t step() const { return strides_[sizes_.rank() - 1]; }

  /// Calls `visit(place)` with the old place at which each of some lines starts.
  template <class Visit>
  void for_each(int64_t first, int64_t end, const Visit& visit) const {
    Shape index = sizes_;
    int64_t place = 0;
    for (int64_t axis = sizes_.rank() - 2, rest = first; axis >= 0; rest /= sizes_[axis--])
      place += (index[axis] = rest % sizes_[axis]) * strides_[axis];
    for (; first < end; ++first) {
      visit(place);
      for (int64_t axis = sizes_.rank() - 2; axis >= 0; index[axis--] = 0) {
        place += strides_[axis];
        if (++index[axis] < sizes_[axis]) break;
        place -= sizes_[axis] * strides_[axis];
      }
    }
  }

 private:
  Shape sizes_;
  Shape strides_;
};

constexpr int64_t kStripe = 256;

/// For rows of one shape whose lines are long and strided. A stripe of all lines is copied at a
/// time, while the cache still holds what they share.
Array transposed_by_stripes(const Tree& tree, const Lines& lines) {
  const int64_t size = tree.values.size() / tree.rows;
  const int64_t length = lines.length();
  const int64_t stripes = divide_rounding_up(length, kStripe);
  Array result = Array::allocate(tree.values.dtype(), tree.values.size());
  visit_word(item_size(result.dtype()), [&]<class Item>(Item) {
    parallel_for(tree.rows * stripes, result.size(), [&](int64_t begin, int64_t end) {
      for (; begin < end; ++begin) {
        const int64_t first = begin % stripes * kStripe;
        const int64_t count = std::min(kStripe, length - first);
        const Item* const in =
            tree.values.data<Item>() + begin / stripes * size + first * lines.step();
        Item* line = result.mutable_data<Item>() + begin / stripes * size + first;
        lines.for_each(0, size / length,
                       [&line, in, count, length, step = lines.step()](int64_t place) {
                         Item* const out = std::exchange(line, line + length);
                         const Item* from = in + place;
#pragma GCC unroll 4
                         for (int64_t i = 0, n = count, stride = step; i < n; ++i)
                           out[i] = from[i * stride];
                       });
      }
    });
  });
  return result;
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op("reshape(tensor, shape: tensor[int64])",
            "The same values in another shape, of which one dimension may be -1.", reshape_rule,
            reshape);
  define_op(
      "expand_dims(input, axis: int)", "With a new axis of size 1.",
      [](const Op& op, Specs args) -> ElementSpec {
        expect_not_sparse(args[0], "input");
        return expanded_spec(args[0], axis_of(op, args[0].rank() + 1));
      },
      tree_kernel([](const Call& call) {
        return expanded(tree_of(call.args[0]), axis_of(call.op, call.args[0].rank() + 1));
      }));
  define_op("squeeze(input, axis: ints = None)",
            "Without the given axes, or without all, that have size 1.", squeeze_rule, squeeze);
  define_op("RaggedTensor.merge_dims(self, outer_axis: int, inner_axis: int)",
            "With the axes from `outer_axis` to `inner_axis` as one.", merge_rule,
            tree_kernel(merge_dims));
  define_op("ensure_shape(x, shape: ints = None)",
            "`x`, whose spec then has the sizes in `shape` that are not None. Any other size is an "
            "error.",
            ensure_rule, ensure_shape);
  define_op(
      "transpose(a, perm: ints = None)", "Permutes the axes of a dense value, or reverses them.",
      [](const Op& op, Specs args) -> ElementSpec {
        expect_kind(args[0], Kind::dense, "a");
        return Spec::dense(args[0].dtype,
                           permuted(*args[0].shape, permutation_of(op, args[0].rank())));
      },
      tree_kernel([](const Call& call) {
        return transposed(tree_of(call.args[0]), permutation_of(call.op, call.args[0].rank()));
      }));
}

}  // namespace

Spec expanded_spec(const Spec& spec, int64_t axis) {
  const bool is_outer = spec.ragged_rank > 0 && axis <= spec.ragged_rank;
  return Spec::with_ragged_rank(spec.dtype, spec.shape->replacing(axis, axis, {1}),
                                spec.ragged_rank + (is_outer ? 1 : 0));
}

Tree expanded(Tree tree, int64_t axis) {
  tree.axes.insert(tree.axes.begin() + axis, Axis::uniform(tree.nodes(axis), 1));
  return tree;
}

Tree transposed(const Tree& tree, const Shape& permutation) {
  if (std::is_sorted(permutation.begin(), permutation.end())) return tree;
  Frame frame{tree.rows};
  for (const int64_t axis : permutation)
    frame.add_dense([&](int64_t row) { return tree.axes[axis].size_in(row); });
  if (is_plain(tree.values.dtype()) && tree.values.size() > 0 &&
      std::ranges::all_of(tree.axes, &Axis::is_uniform)) {
    const Lines lines(tree.shape(0), permutation);
    if (lines.step() > 1 && lines.length() > kStripe)
      return {std::move(frame), transposed_by_stripes(tree, lines)};
  }
  const Axis by_row = frame.merged(0, frame.rank() - 1);
  return rearrange(
      frame, frame.axes.back(), std::array{Nodes(tree.values)},
      [&](int64_t begin, int64_t end, Picker& picker) {
        by_row.for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
          const Lines lines(tree.shape(row), permutation);
          const int64_t base = tree.first_node(tree.rank(), row);
          if (lines.length() == 0) return;
          lines.for_each(first - by_row.begin(row), last - by_row.begin(row), [&](int64_t place) {
            picker.add(0, base + place, lines.length(), lines.step());
          });
        });
      });
}

Shape moving_axis(int64_t rank, int64_t from, int64_t to) {
  Shape others;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis != from) others.push_back(axis);
  }
  return others.replacing(to, to, {from});
}

}  // namespace feedmill
