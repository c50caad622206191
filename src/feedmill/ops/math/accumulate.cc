// Running sums, and sums by segment.

#include <algorithm>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/fold.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/ragged/overlay.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

struct Scan {
  bool exclusive;
  bool reverse;

  template <class T>
  void step(T value, T& sum, T& out) const {
    const T before = std::exchange(sum, static_cast<T>(sum + value));
    out = exclusive ? before : sum;
  }

  template <class T>
  void along_last(const T* in, const Axis& runs, T* out) const {
    parallel_for(runs.parents(), runs.children(), [&, own = *this](int64_t begin, int64_t end) {
      for (int64_t run = begin; run < end; ++run) {
        T sum{};
        const int64_t first = runs.begin(run);
        const int64_t last = runs.begin(run + 1);
        for (int64_t i = first; !own.reverse && i < last; ++i) own.step(in[i], sum, out[i]);
        for (int64_t i = last - 1; own.reverse && i >= first; --i) own.step(in[i], sum, out[i]);
      }
    });
  }

  template <class T>
  void along_outer(const T* in, const Overlay& laid, T* out) const {
    std::vector<T> sums(laid.frame.leaves());
    parallel_for(laid.groups.parents(), laid.runs.children(),
                 [&, own = *this](int64_t begin, int64_t end) {
                   const int64_t first = laid.groups.begin(begin);
                   const int64_t last = laid.groups.begin(end);
                   for (int64_t turn = first; turn < last; ++turn) {
                     const int64_t run = own.reverse ? first + last - 1 - turn : turn;
                     T* const sum = sums.data() + integers_of(laid.places)[run];
                     const int64_t at = laid.runs.begin(run);
                     for (int64_t i = 0, count = laid.runs.count(run); i < count; ++i)
                       own.step(in[at + i], sum[i], out[at + i]);
                   }
                 });
  }
};

ElementSpec cumsum_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "x");
  expect_numbers(args[0], "x");
  axis_of(op, args[0].rank());
  return args[0];
}

Tree cumsum(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const int64_t axis = axis_of(call.op, tree.rank());
  const Scan scan{call.op.get<bool>("exclusive"), call.op.get<bool>("reverse")};
  const Array in = cast_values(tree.values, working_dtype(tree.values.dtype()));
  Array out = Array::allocate(in.dtype(), in.size());
  visit_number<bool>(in.dtype(), [&]<class Number>(Number) {
    using T = Wrapping<Number>;
    axis == tree.rank() - 1
        ? scan.along_last(in.data<T>(), tree.axes[axis], out.mutable_data<T>())
        : scan.along_outer(in.data<T>(), overlay(tree, axis), out.mutable_data<T>());
    return true;
  });
  tree.values = cast_values(std::move(out), tree.values.dtype());
  return tree;
}

ElementSpec segment_rule(const Op& op, Specs args) {
  const Spec& data = args[0];
  const Spec& ids = args[1];
  expect_not_sparse(data, "data");
  expect_numbers(data, "data");
  expect_not_sparse(ids, "segment_ids");
  expect_integers(ids, "segment_ids");
  if (ids.rank() > data.rank() ||
      !are_compatible(data.shape->before_axis(ids.rank()), *ids.shape)) {
    throw argument_error("the shape {} of data must start with that of segment_ids, {}",
                         describe(*data.shape), describe(*ids.shape));
  }
  return Spec::with_ragged_rank(
      data.dtype, data.shape->replacing(0, ids.rank(), {size_operand(op, args[2], "num_segments")}),
      data.ragged_rank == 0 ? 0 : std::max<int64_t>(data.ragged_rank + 1 - ids.rank(), 0));
}

Tree segment_sum(const Call& call) {
  const Tree data = tree_of(call.args[0]);
  const Tree ids = tree_of(call.args[1]);
  common_outer(data, ids, ids.rank());
  const DenseColumn counts = *call.integers("num_segments");
  Frame segments{call.rows};
  segments.add_dense([&](int64_t row) { return counts.integer(row); });
  const Axis by_row = ids.merged(0, ids.rank());
  const Array given = as_int64(ids.values);
  Array targets = Array::allocate(DType::int64, given.size());
  parallel_for(given.size(), [&](int64_t begin, int64_t end) {
    by_row.for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
      const int64_t base = segments.axes[0].begin(row);
      const int64_t count = counts.integer(row);
      int64_t* out = targets.mutable_data<int64_t>() + first;
      for (const int64_t id : integers_of(given).subspan(first, last - first)) {
        if (id >= count)
          throw data_error("the segment id {} is out of range for {} segments", id, count);
        *out++ = id < 0 ? kNowhere : base + id;
      }
    });
  });
  Overlay laid = overlay_at(data, ids.rank(), std::move(segments), std::move(targets), 0);
  Array sums = fold_runs(Reduction::sum, data.values, laid.runs, integers_of(laid.places),
                         laid.groups, laid.frame.leaves());
  return {std::move(laid.frame), cast_values(std::move(sums), data.values.dtype())};
}

[[gnu::constructor(kDefineOps)]] void define_math_accumulate_ops() {
  define_op("math.cumsum(x, axis: int = 0, exclusive: bool = False, reverse: bool = False)",
            "The running sums along `axis`: without each value itself if `exclusive`, and from the "
            "end if `reverse`.",
            cumsum_rule, tree_kernel(cumsum));
  define_op(
      "math.unsorted_segment_sum(data, segment_ids: tensor[int64], num_segments: tensor[int64])",
      "For each segment, the sum of the items of `data` that have its id. Those with a negative id "
      "are dropped.",
      segment_rule, tree_kernel(segment_sum));
}

}  // namespace
}  // namespace feedmill
