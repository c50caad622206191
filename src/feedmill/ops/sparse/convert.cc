#include "feedmill/ops/sparse/convert.h"

#include <algorithm>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/sort.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

ElementSpec to_dense_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  if (args.size() > 1) expect_scalar(args[1], "default_value");
  return Spec::dense(args[0].dtype, *args[0].shape);
}

Tree to_dense(const Call& call) {
  const Column& input = call.args[0];
  for (int64_t row = 0; row < call.rows; ++row) check_no_repeats(entries_of(input, row));
  Frame frame = frame_of_shapes(input.dense_shape());
  const Array places = places_in(dense_layout_of(frame), input);
  const Array values = input.stored().unrepeated().values;
  const DenseColumn fill = call.fill_values("default_value");
  if (is_plain(values.dtype())) {
    Tree dense = filled(std::move(frame), fill);
    put(values, integers_of(places), dense.values);
    return dense;
  }
  // Each place gets the number of its value: a default, or one of the entries that follow those.
  const int64_t defaults = fill.values.size();
  Tree dense = spread(std::move(frame), 0, tabulate(defaults, [](int64_t i) { return i; }));
  put(tabulate(values.size(), [=](int64_t i) { return defaults + i; }), integers_of(places),
      dense.values);
  dense.values = take(concatenate(std::array{fill.values, values}), integers_of(dense.values));
  return dense;
}

/// Writes each node's place in its parent, `stride` apart, and replaces the node by that parent.
void climb(const Axis& axis, std::span<int64_t> nodes, int64_t* out, int64_t stride) {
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

ElementSpec bag_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "ids");
  expect_integers(args[0], "ids");
  expect_rank(args[0], 1, "ids");
  expect_at_least(op.get<int64_t>("size"), 0, "size");
  return Spec::sparse(DType::int64, {op.get<int64_t>("size")});
}

/// Appends each id that occurs, in order, and how often.
void count_ids(Dims ids, int64_t size, std::vector<uint64_t>& scratch, ArrayBuilder& indices,
               ArrayBuilder& counts) {
  const auto checked = [=](int64_t id) {
    if (id < 0 || id >= size) throw data_error("the id {} is outside [0, {})", id, size);
    return static_cast<uint64_t>(id);
  };
  const auto append = [&](auto id, auto count) {
    indices.append_int64(static_cast<int64_t>(id));
    counts.append_int64(static_cast<int64_t>(count));
  };
  if (size <= std::ssize(ids)) {
    scratch.assign(size, 0);
    for (const int64_t id : ids) ++scratch[checked(id)];
    for (int64_t id = 0; id < size; ++id) {
      if (scratch[id] > 0) append(id, scratch[id]);
    }
    return;
  }
  scratch.resize(ids.size());
  std::ranges::transform(ids, scratch.begin(), checked);
  sort_keys(scratch);
  for (auto id = scratch.begin(), next = id; id != scratch.end(); id = next) {
    next = std::find_if(id, scratch.end(), [&](uint64_t other) { return other != *id; });
    append(*id, next - id);
  }
}

Columns bag_kernel(const Call& call) {
  const int64_t size = call.op.get<int64_t>("size");
  const DenseColumn ids = *call.integers("ids");
  ArrayBuilder indices(DType::int64,
                       std::min(ids.values.size(), saturating_multiply(size, call.rows)));
  ArrayBuilder counts(DType::int64,
                      std::min(ids.values.size(), saturating_multiply(size, call.rows)));
  std::vector<uint64_t> scratch;
  const Layout layout = layout_of_lengths(call.rows, [&](int64_t row) {
    const int64_t before = indices.size();
    count_ids(ids.integers(row), size, scratch, indices, counts);
    return indices.size() - before;
  });
  return Column::sparse({layout.with_inner_shape({1}), indices.finish()}, {layout, counts.finish()},
                        DenseColumn::repeated(Tensor::of<int64_t>({size}), call.rows));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_convert_ops() {
  define_op(
      "sparse.to_dense(sp_input: T, default_value: T = None, validate_indices: bool = True)",
      "Zeros or empty strings stand between the entries by default. A repeated index is an error.",
      to_dense_rule, tree_kernel(to_dense));
  define_from_dense("SparseTensor.from_dense(tensor)",
                    "The values that are not zero or the empty string.", false);
  define_from_dense(
      "SparseTensor.from_sequence(values)",
      "Every value of a dense or ragged value as an entry, zeros too, as CTC labels need.", true);
  define_op("sparse.bag_of_ids(ids: tensor[int64], size: int)",
            "A bag of words: how often each id below `size` occurs in a vector, as an int64 sparse "
            "vector.",
            bag_rule, bag_kernel);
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
