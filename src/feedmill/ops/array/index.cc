// The ops that pick items along one axis.

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/literal.h"

namespace feedmill {
namespace {

/// What Python's `start:stop:step` takes of a dimension.
class Slice {
 public:
  explicit Slice(const Call& call)
      : start_(call.integers("start")),
        stop_(call.integers("stop")),
        step_(call.integers("step")) {}

  struct Items {
    int64_t first, count, step;
  };
  static Items of(int64_t size, const int64_t* start, const int64_t* stop,
                  const int64_t* given_step) {
    const int64_t step = given_step == nullptr ? 1 : std::max(*given_step, -kNoLimit);
    if (step == 0) throw argument_error("step cannot be 0");
    const int64_t low = step > 0 ? 0 : -1;
    const auto place = [&](const int64_t* given, bool is_end) {
      if (given == nullptr) return is_end == (step > 0) ? size + low : low;
      return std::clamp(*given < 0 ? *given + size : *given, low, size + low);
    };
    const int64_t first = place(start, false);
    const int64_t span =
        std::max<int64_t>(step > 0 ? place(stop, true) - first : first - place(stop, true), 0);
    const int64_t count = step == 1 ? span : divide_rounding_up(span, std::abs(step));
    return {count == 0 ? 0 : first, count, count > 1 ? step : 1};
  }

  Items of(int64_t size, int64_t row) const {
    const auto in_row = [&](const std::optional<DenseColumn>& bound) {
      return bound ? bound->row_data<int64_t>(row) : nullptr;
    };
    return of(size, in_row(start_), in_row(stop_), in_row(step_));
  }

 private:
  std::optional<DenseColumn> start_, stop_, step_;
};

ElementSpec slice_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "the value");
  Spec result = args[0];
  int64_t& size = (*result.shape)[axis_of(op, result.rank())];
  std::array<std::optional<Shape>, 3> known;
  std::array<const int64_t*, 3> bounds{};
  for (size_t i = 0; const std::string_view name : {"start", "stop", "step"}) {
    if (const Spec* bound = op.given(args, name)) {
      expect_index_scalar(*bound, name);
      known[i] = op.known_integers(name);
      bounds[i] = known[i] ? known[i]->begin() : nullptr;
      if (!known[i]) size = kUnknown;
    }
    ++i;
  }
  const int64_t count =
      Slice::of(std::max<int64_t>(size, 0), bounds[0], bounds[1], bounds[2]).count;
  if (size != kUnknown) size = count;
  return result;
}

Tree slice(const Call& call) {
  const Tree tree = tree_of(call.args[0]);
  const int64_t axis = axis_of(call.op, tree.rank());
  const Axis& own = tree.axes[axis];
  const Slice slice(call);
  Frame frame = tree.outer(axis);
  frame.add_resized(own, [&](int64_t row, int64_t size) { return slice.of(size, row).count; });
  return rearrange_children(std::move(frame), std::array{Nodes(tree, axis + 1)},
                            [&](int64_t row, int64_t parent, Picker& picker) {
                              const auto [first, count, step] = slice.of(own.count(parent), row);
                              picker.add(0, own.begin(parent) + first, count, step);
                            });
}

/// The axes of `params` before `axis` stay, and those of the indices after the batch follow.
struct GatherAxes {
  GatherAxes(const Op& op, int64_t params_rank, int64_t indices_rank) {
    const auto* given_batch = op.find<int64_t>("batch_dims");
    const auto* given_axis = op.find<int64_t>("axis");
    batch = given_batch == nullptr ? 0 : *given_batch + (*given_batch < 0 ? indices_rank : 0);
    if (batch < 0 || batch > indices_rank) {
      throw argument_error("batch_dims is {}, but indices has rank {}", *given_batch, indices_rank);
    }
    axis = normalize_axis(given_axis == nullptr ? batch : *given_axis, params_rank);
    if (axis < batch) throw argument_error("axis {} is among the {} batch_dims", axis, batch);
  }

  int64_t batch;
  int64_t axis;
};

Error out_of_range(int64_t index, int64_t size, int64_t axis) {
  return argument_error("the index {} is out of range for axis {} of size {}", index, axis, size);
}

ElementSpec gather_rule(const Op& op, Specs args) {
  const Spec& params = args[0];
  const Spec& indices = args[1];
  expect_not_sparse(params, op.declaration().operand(0).name);
  expect_not_sparse(indices, "indices");
  expect_integers(indices, "indices");
  const auto [batch, axis] = GatherAxes(op, params.rank(), indices.rank());
  if (!are_compatible(params.shape->before_axis(batch), indices.shape->before_axis(batch))) {
    throw argument_error("the first {} dimensions of {} and {} differ", batch,
                         describe(*params.shape), describe(*indices.shape));
  }
  const int64_t size = (*params.shape)[axis];
  if (indices.rank() == 0 && size != kUnknown) {
    const int64_t index = op.known_integers("indices").value_or(Shape{size - 1})[0];
    if (index >= size || index < -size) throw out_of_range(index, size, axis);
  }
  const int64_t added = indices.rank() - batch;
  int64_t ragged_rank =
      params.ragged_rank >= axis ? params.ragged_rank + added - 1 : params.ragged_rank;
  if (params.ragged_rank == 0) ragged_rank = 0;
  if (indices.ragged_rank > 0) {
    ragged_rank = std::max(ragged_rank,
                           indices.ragged_rank + (indices.ragged_rank >= batch ? axis - batch : 0));
  }
  return Spec::with_ragged_rank(
      params.dtype, params.shape->replacing(axis, axis + 1, indices.shape->from_axis(batch)),
      ragged_rank);
}

/// A table that all rows share is stored once, and its nodes are numbered from 0 in each row.
Tree gather(const Call& call, bool wraps) {
  const Tree params = shared_tree_of(call.args[0]);
  Tree indices = tree_of(call.args[1]);
  indices.values = as_int64(indices.values);
  const auto [batch, axis] = GatherAxes(call.op, params.rank(), indices.rank());
  Frame outer = params.rows == call.rows ? params.outer(axis)
                : axis == 0              ? Frame{call.rows}
                                         : frame_of(call.args[0]).outer(axis);
  std::ranges::copy(common_outer(outer, indices, batch).axes, outer.axes.begin());
  if (axis > batch) indices = spread(outer, batch, {indices, batch});
  std::ranges::copy(outer.axes, indices.axes.begin());

  const Axis& own = params.axes[axis];
  const Axis by_parent = indices.merged(axis, indices.rank());
  const Array numbers = indices.values;
  const auto for_each_node = [&, axis = axis](int64_t begin, int64_t end, const auto& visit) {
    by_parent.for_each_share(begin, end, [&](int64_t parent, int64_t first, int64_t last) {
      if (parent >= own.parents()) parent %= own.parents();
      const int64_t base = own.begin(parent);
      const int64_t size = own.count(parent);
      for (const bool may_wrap = wraps;
           const int64_t index : integers_of(numbers).subspan(first, last - first)) {
        const int64_t place = may_wrap && index < 0 ? index + size : index;
        if (place < 0 || place >= size) throw out_of_range(index, size, axis);
        visit(base + place);
      }
    });
  };
  if (axis == params.rank() - 1 && is_plain(params.values.dtype())) {
    indices.values = Array::allocate(params.values.dtype(), numbers.size());
    visit_word(item_size(params.values.dtype()), [&]<class Item>(Item) {
      parallel_for(numbers.size(), [&](int64_t begin, int64_t end) {
        Item* out = indices.values.mutable_data<Item>() + begin;
        for_each_node(begin, end,
                      [&out, in = params.values.data<Item>()](int64_t node) { *out++ = in[node]; });
      });
    });
    return indices;
  }
  const Axis each = Axis::uniform(numbers.size(), 1);
  return rearrange(indices, each, std::array{Nodes(params, axis + 1)},
                   [&](int64_t begin, int64_t end, Picker& picker) {
                     for_each_node(begin, end, [&](int64_t node) { picker.add(0, node); });
                   });
}

int64_t first_masked_axis(const Op& op, int64_t rank) {
  const auto* axis = op.find<int64_t>("axis");
  return axis == nullptr ? 0 : normalize_axis(*axis, rank);
}

ElementSpec mask_rule(const Op& op, Specs args, bool keeps_rank) {
  const Spec& data = args[0];
  const Spec& mask = args[1];
  expect_not_sparse(data, op.declaration().operand(0).name);
  expect_not_sparse(mask, "mask");
  expect_dtype(mask, DType::boolean, "mask");
  expect_min_rank(mask, 1, "mask");
  const int64_t begin = first_masked_axis(op, data.rank());
  const int64_t end = begin + mask.rank();
  if (end > data.rank() ||
      !are_compatible(data.shape->before_axis(end).from_axis(begin), *mask.shape)) {
    throw argument_error("a mask of shape {} does not fit the shape {} from axis {} on",
                         describe(*mask.shape), describe(*data.shape), begin);
  }
  if (!keeps_rank && data.kind == Kind::dense && mask.kind == Kind::dense) {
    return Spec::dense(data.dtype, data.shape->replacing(begin, end, {kUnknown}));
  }
  const bool stays_dense = mask.rank() == 1 && begin > data.ragged_rank;
  return Spec::with_ragged_rank(
      data.dtype, data.shape->replacing(begin, end, Shape::filled(mask.rank(), kUnknown)),
      stays_dense ? data.ragged_rank : std::max(data.ragged_rank, end - 1));
}

Tree boolean_mask(const Call& call) {
  const Tree data = tree_of(call.args[0]);
  const Tree own_mask = tree_of(call.args[1]);
  const int64_t begin = first_masked_axis(call.op, data.rank());
  const int64_t end = begin + own_mask.rank();
  const Tree bools = begin == 0 ? own_mask : spread(data.outer(begin), 0, {own_mask, 0});
  const Mask mask(bools.values);
  Frame frame = common_outer(data, bools, end);
  if (call.result.leaf().rank() == data.rank() && own_mask.rank() > 1) {
    frame.axes.back() = mask.counts(frame.axes.back());
  } else {
    const Axis kept =
        (begin == 0 ? mask : Mask(own_mask.values)).counts(own_mask.merged(0, own_mask.rank()));
    frame = frame.outer(begin);
    frame.add_dense([&](int64_t row) { return kept.count(row); });
  }
  return mask.apply(std::move(frame), {data, end});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op(
      "slice(input, start: tensor[int64] = None, stop: tensor[int64] = None, step: tensor[int64] = "
      "None, axis: int = 0)",
      "Python's `input[start:stop:step]` along one axis.", slice_rule, tree_kernel(slice));
  define_op("index(input, indices: tensor[int64], axis: int = 0)",
            "Python's `input[indices]` along one axis: `gather`, where a negative index counts "
            "from the end.",
            gather_rule, tree_kernel([](const Call& call) { return gather(call, true); }));
  define_op("gather(params, indices: tensor[int64], axis: int = None, batch_dims: int = 0)",
            "The items of `params` along `axis` at each of `indices`. The first `batch_dims` "
            "dimensions of both pair up.",
            gather_rule, tree_kernel([](const Call& call) { return gather(call, false); }));
  define_op(
      "boolean_mask(tensor, mask: tensor[bool], axis: int = None)",
      "The items for which `mask` is true. Its dimensions become one, unless an operand is ragged.",
      [](const Op& op, Specs args) { return mask_rule(op, args, false); },
      tree_kernel(boolean_mask));
  define_op(
      "ragged.boolean_mask(data, mask: tensor[bool])",
      "The items for which `mask` is true, each in its own row, so that the rank stays.",
      [](const Op& op, Specs args) { return mask_rule(op, args, true); },
      tree_kernel(boolean_mask));
}

}  // namespace
}  // namespace feedmill
