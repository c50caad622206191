#include "feedmill/ops/sparse/convert.h"

#include <algorithm>

#include "feedmill/ops/array/as_plain.h"
#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/sparse/dense_form.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

ElementSpec to_dense_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  if (args.size() > 1) expect_scalar(args[1], "default_value");
  return Spec::dense(args[0].dtype, *args[0].shape);
}

Element to_dense_value(const Op& /*op*/, Values args) {
  const SparseTensor input = canonical(args[0].sparse());
  const auto write = [&](const Array& values, const Array& fill) {
    Array dense = Array::allocate(values.dtype(), element_count(input.dense_shape()));
    DenseForm{entries_of(input.indices()), values.data(), fill.data(), values.dtype(),
              input.dense_shape()}
        .write(dense.mutable_data());
    return dense;
  };
  const Array fill = args.size() > 1 ? args[1].dense().values() : Array::zero(input.dtype());
  return Tensor(arranged_as_plain(input.values().values(), fill, write), input.dense_shape());
}

Tree to_dense(const Call& call) {
  const Column input = canonical_rows(call.args[0]);
  const DenseColumn fill = call.fill_values("default_value");
  const Frame frame = frame_of_shapes(input.dense_shape());
  const auto write = [&](const Array& values, const Array& fills) {
    const int64_t width = item_size(values.dtype());
    Array dense = Array::allocate(values.dtype(), frame.leaves());
    for (int64_t row = 0; row < call.rows; ++row) {
      DenseForm{entries_of(input, row), values.data() + input.stored().layout.begin(row) * width,
                fills.data() + fill.layout.begin(row) * width, values.dtype(),
                Shape(input.dense_shape().integers(row))}
          .write(dense.mutable_data() + frame.first_node(frame.rank(), row) * width);
    }
    return dense;
  };
  return {frame, arranged_as_plain(input.stored().values, fill.values, write)};
}

/// Writes each node's place in its parent, `stride` apart, and replaces the node by that parent.
void climb(const Axis& axis, std::span<int64_t> nodes, int64_t* out, int64_t stride) {
  constexpr int64_t kFewChildren = 16;
  if (const int64_t size = axis.size(); axis.is_uniform() && size <= kFewChildren) {
    // Whether the next node has the same parent would be a guess.
    for (int64_t& node : nodes) {
      *out = std::exchange(node, node / size) % size;
      out += stride;
    }
    return;
  }
  int64_t parent = axis.parent_of(nodes[0]);
  int64_t first = axis.begin(parent);
  int64_t end = axis.begin(parent + 1);
  for (int64_t& node : nodes) {
    while (node >= end) {
      parent = axis.is_uniform() ? axis.parent_of(node) : parent + 1;
      first = axis.begin(parent);
      end = axis.begin(parent + 1);
    }
    *out = std::exchange(node, parent) - first;
    out += stride;
  }
}

/// Writes 0, 1 and so on for each parent's children, eight at a time and so past its end.
void count_in_each(const Axis& given, int64_t* out) {
  const Array splits = given.splits();
  for (const int64_t *split = splits.data<int64_t>(), *last = split + given.parents();
       split != last; ++split) {
    const int64_t count = split[1] - split[0];
    int64_t* const own = out + split[0];
    int64_t done = 0;
    do {
      for (int64_t i = 0; i < 8; ++i) own[done + i] = done + i;
    } while ((done += 8) < count);
  }
}

/// The indices of some of a tree's leaves in their rows. The leaves must rise.
Array indices_of_leaves(const Frame& frame, Dims leaves) {
  const int64_t rank = frame.rank();
  Array indices = Array::allocate(DType::int64, checked_multiply(std::ssize(leaves), rank));
  parallel_for(std::ssize(leaves), [&](int64_t begin, int64_t end) {
    std::array<int64_t, 512> memory;
    for (; begin < end; begin += std::ssize(memory)) {
      const auto nodes = std::span(memory).first(std::min(std::ssize(memory), end - begin));
      std::ranges::copy(leaves.subspan(begin, nodes.size()), nodes.begin());
      for (int64_t axis = rank - 1; axis >= 0; --axis) {
        climb(frame.axes[axis], nodes, indices.mutable_data<int64_t>() + begin * rank + axis, rank);
      }
    }
  });
  return indices;
}

/// The indices of all the nodes at a depth: each has its parent's, and then its own place.
Array indices_of_nodes(const Frame& frame, int64_t depth) {
  const int64_t count = frame.nodes(depth);
  Array indices = Array::allocate(DType::int64, checked_multiply(count, depth));
  if (indices.size() == 0) return indices;
  const Axis& axis = frame.axes[depth - 1];
  auto* const all = indices.mutable_data<int64_t>();
  if (depth == 1 && count < kGrain) return count_in_each(axis, all), indices;
  const Array outer = indices_of_nodes(frame, depth - 1);
  parallel_for(count, [&](int64_t begin, int64_t end) {
    with_constant_rank(depth, [&](auto rank) {
      axis.for_each_share(begin, end, [&](int64_t parent, int64_t first, int64_t last) {
        const int64_t* const prefix = outer.data<int64_t>() + parent * (rank - 1);
        int64_t* __restrict out = all + first * rank;
        for (const int64_t base = axis.begin(parent); first < last; ++first) {
          for (int64_t i = 0; i < rank - 1; ++i) *out++ = prefix[i];
          *out++ = first - base;
        }
      });
    });
  });
  return indices;
}

Array nonzero_mask(const Array& values) {
  if (values.dtype() != DType::string) return cast_values(values, DType::boolean);
  return tabulate(values.size(), [&](int64_t i) { return !values.string_at(i).empty(); });
}

void define_from_dense(std::string_view declaration, std::string_view doc, bool keeps_zeros) {
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    if (args[0].kind == Kind::sparse) throw type_error("the value is sparse already");
    if (!keeps_zeros && args[0].dtype == DType::variant) throw type_error("variants have no zero");
    return Spec::sparse(args[0].dtype, *args[0].shape);
  };
  define_op(declaration, doc, rule,
            [=](const Call& call) { return sparse_from_tree(tree_of(call.args[0]), keeps_zeros); });
}

[[gnu::constructor(kDefineOps)]] void define_sparse_convert_ops() {
  define_op(
      "sparse.to_dense(sp_input: T, default_value: T = None, validate_indices: bool = True)",
      "Zeros or empty strings stand between the entries by default. A repeated index is an error.",
      to_dense_rule, tree_kernel(to_dense))
      .on_values = to_dense_value;
  define_from_dense("SparseTensor.from_dense(tensor)",
                    "The values that are not zero or the empty string.", false);
  define_from_dense(
      "SparseTensor.from_sequence(values)",
      "Every value of a dense or ragged value as an entry, zeros too, as CTC labels need.", true);
}

}  // namespace

Column sparse_from_tree(const Tree& tree, bool keeps_zeros) {
  const int64_t rank = tree.rank();
  Array shapes = Array::allocate(DType::int64, tree.rows * rank);
  auto* const sizes = shapes.mutable_data<int64_t>();
  for (int64_t row = 0; row < tree.rows && rank > 0; ++row)
    sizes[row * rank] = tree.axes[0].count(row);
  for (int64_t axis = 1; axis < rank; ++axis) {
    for (int64_t row = 0; row < tree.rows; ++row) sizes[row * rank + axis] = tree.bound(axis, row);
  }
  const auto sparse = [&](const Axis& entries, Array indices, Array values) {
    const Layout layout = Layout::from_offsets(entries.splits());
    return Column::sparse({layout.with_inner_shape({rank}), std::move(indices)},
                          {layout, std::move(values)},
                          {Layout::uniform(tree.rows, {rank}), shapes});
  };
  if (keeps_zeros) return sparse(tree.merged(0, rank), indices_of_nodes(tree, rank), tree.values);
  const Mask mask(nonzero_mask(tree.values));
  const Array leaves = mask.places();
  return sparse(mask.counts(tree.merged(0, rank)), indices_of_leaves(tree, integers_of(leaves)),
                take(tree.values, integers_of(leaves)));
}

}  // namespace feedmill
