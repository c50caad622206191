// The ops that pick items along one axis.

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/broadcast.h"

namespace feedmill {
namespace {

/// What Python's `start:stop:step` takes of a dimension.
class Slice {
 public:
  Slice(const int64_t* start, const int64_t* stop, const int64_t* step)
      : step_(step == nullptr ? 1 : std::max(*step, -kNoLimit)),
        start_(start != nullptr ? *start
               : step_ > 0      ? 0
                                : kNoLimit),
        stop_(stop != nullptr ? *stop
              : step_ > 0     ? kNoLimit
                              : -kNoLimit - 1) {
    if (step_ == 0) throw argument_error("step cannot be 0");
  }

  struct Items {
    int64_t first, count, step;
  };
  /// With no branch on the size, which is a guess for ragged rows.
  Items of(int64_t size) const {
    const int64_t low = step_ > 0 ? 0 : -1;
    const auto place = [=](int64_t given) {
      return std::min(std::max(given + (given < 0 ? size : 0), low), size + low);
    };
    const int64_t first = place(start_);
    const int64_t span = std::max<int64_t>((place(stop_) - first) * (step_ > 0 ? 1 : -1), 0);
    if (step_ == 1) return {first, span, 1};
    const int64_t count = divide_rounding_up(span, std::abs(step_));
    return {std::max<int64_t>(first, 0), count, count > 1 ? step_ : 1};
  }

 private:
  int64_t step_, start_, stop_;
};

/// Each row's, or just one if all rows share their bounds.
std::vector<Slice> slices_of(const Call& call) {
  const std::array bounds = {call.integers("start"), call.integers("stop"), call.integers("step")};
  const bool are_shared = std::ranges::all_of(call.args.subspan(1), &Column::is_repeated);
  std::vector<Slice> slices;
  for (int64_t row = 0; row < (are_shared ? 1 : call.rows); ++row) {
    const auto bound = [&](size_t i) {
      return bounds[i] ? bounds[i]->row_data<int64_t>(row) : nullptr;
    };
    slices.emplace_back(bound(0), bound(1), bound(2));
  }
  return slices;
}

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
  const int64_t count = Slice(bounds[0], bounds[1], bounds[2]).of(std::max<int64_t>(size, 0)).count;
  if (size != kUnknown) size = count;
  return result;
}

Tree slice(const Call& call) {
  const Tree tree = tree_of(call.args[0]);
  const int64_t axis = axis_of(call.op, tree.rank());
  const Axis& own = tree.axes[axis];
  const std::vector<Slice> slices = slices_of(call);
  const bool is_shared = slices.size() == 1;
  Frame frame = tree.outer(axis);
  frame.add_resized(
      own, [&](int64_t row, int64_t size) { return slices[is_shared ? 0 : row].of(size).count; });
  return rearrange_children(
      std::move(frame), std::array{Nodes(tree, axis + 1)},
      [&](int64_t row, int64_t parent, Picker& picker) {
        const auto [first, count, step] = slices[is_shared ? 0 : row].of(own.count(parent));
        picker.add(0, own.begin(parent) + first, count, step);
      },
      is_shared && own.is_uniform());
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

/// Which nodes `gather` picks. Each parent along the axis has a list of indices, which it shares
/// with those that have the same ancestor after the batch dimensions.
struct Gathered {
  static constexpr int64_t kShortList = 32;

  const Axis& own;
  Axis picks;    // By parent.
  Axis sharers;  // The parents of each list.
  Axis lists;
  Dims indices;
  int64_t axis;
  bool wraps;

  /// For parents of one size that all share a short list, which is then checked only once.
  template <class T, class Item>
  void write_columns(T* all, const Item& item) const {
    std::array<int64_t, kShortList> places;
    std::ranges::transform(indices, places.begin(),
                           [&](int64_t index) { return place_of(index, own.size(), wraps); });
    parallel_for(own.parents(), picks.children(), [&](int64_t begin, int64_t end) {
      const Item item_at = item;
      const Dims list(places.data(), indices.size());
      T* __restrict out = all + picks.begin(begin);
      for (int64_t parent = begin, size = own.size(); parent < end; ++parent) {
        for (const int64_t place : list) *out++ = item_at(parent * size + place);
      }
    });
  }

  int64_t place_of(int64_t index, int64_t size, bool may_wrap) const {
    const int64_t place = may_wrap && index < 0 ? index + size : index;
    if (place < 0 || place >= size) throw out_of_range(index, size, axis);
    return place;
  }

  /// Writes `item(node)` for each pick.
  template <class T, class Item>
  void write(T* all, const Item& item) const {
    if (own.is_uniform() && lists.parents() == 1 && own.parents() > 1 &&
        std::ssize(indices) <= kShortList)
      return write_columns(all, item);
    parallel_for(picks.children(), [&](int64_t begin, int64_t end) {
      if (begin == end) return;
      int64_t list = sharers.parent_of(picks.parent_of(begin));
      picks.for_each_share(begin, end, [&](int64_t parent, int64_t first, int64_t last) {
        while (parent >= sharers.begin(list + 1)) ++list;
        const Dims given =
            indices.subspan(lists.begin(list) + first - picks.begin(parent), last - first);
        if (parent >= own.parents()) parent %= own.parents();
        const int64_t base = own.begin(parent);
        const int64_t size = own.count(parent);
        const Item item_at = item;
        T* out = all + first;
        for (const bool may_wrap = wraps; const int64_t index : given)
          *out++ = item_at(base + place_of(index, size, may_wrap));
      });
    });
  }
};

/// A table that all rows share is stored once, and its nodes are numbered from 0 in each row.
Tree gather(const Call& call, bool wraps) {
  const Tree params = shared_tree_of(call.args[0]);
  const Tree indices = tree_of(call.args[1]);
  const Array numbers = as_int64(indices.values);
  const auto [batch, axis] = GatherAxes(call.op, params.rank(), indices.rank());
  Frame outer = params.rows == call.rows ? params.outer(axis)
                : axis == 0              ? Frame{call.rows}
                                         : frame_of(call.args[0]).outer(axis);
  std::ranges::copy(common_outer(outer, indices, batch).axes, outer.axes.begin());
  Frame frame = indices;
  if (axis > batch) {
    frame = spread(outer, batch, {hollow(indices), batch});
    frame.axes.pop_back();
  }
  std::ranges::copy(outer.axes, frame.axes.begin());

  const Gathered gathered{params.axes[axis],
                          frame.merged(axis, frame.rank()),
                          outer.merged(batch, axis),
                          indices.merged(batch, indices.rank()),
                          integers_of(numbers),
                          axis,
                          wraps};
  if (axis == params.rank() - 1 && is_plain(params.values.dtype())) {
    Array values = Array::allocate(params.values.dtype(), frame.leaves());
    visit_word(item_size(values.dtype()), [&]<class Item>(Item) {
      gathered.write(values.mutable_data<Item>(),
                     [in = params.values.data<Item>()](int64_t node) { return in[node]; });
    });
    return {std::move(frame), std::move(values)};
  }
  Array nodes = Array::allocate(DType::int64, frame.leaves());
  gathered.write(nodes.mutable_data<int64_t>(), [](int64_t node) { return node; });
  return take_nodes(std::move(frame), {params, axis + 1}, integers_of(nodes));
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
  if (end == data.rank()) return {std::move(frame), mask.apply(data.values)};
  return take_nodes(std::move(frame), {data, end}, integers_of(mask.places()));
}

[[gnu::constructor(kDefineOps)]] void define_array_index_ops() {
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
