#include <atomic>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/fold.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/index_kernels.h"
#include "feedmill/ops/sparse/merge.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

void expect_gradient(const Spec& spec, std::string_view name) {
  expect_kind(spec, Kind::dense, name);
  expect_numbers(spec, name);
  expect_rank(spec, 1, name);
}

/// Checks an input's indices against those of the result, which has the gradient `backprop`.
/// Returns the spec of the input's gradient.
Spec input_gradient(const Spec& backprop, const Spec& input, std::string_view input_name,
                    const Spec& result, std::string_view result_name) {
  expect_gradient(backprop, "backprop_val_grad");
  for (const auto& [indices, name] :
       {std::pair(&input, input_name), std::pair(&result, result_name)}) {
    expect_kind(*indices, Kind::dense, name);
    expect_dtype(*indices, DType::int64, name);
    expect_rank(*indices, 2, name);
  }
  const Shape expected{(*backprop.shape)[0], (*input.shape)[1]};
  if (!are_compatible(*result.shape, expected)) {
    throw argument_error("{} must have shape {} to fit backprop_val_grad and {}, not {}",
                         result_name, describe(expected), input_name, describe(*result.shape));
  }
  return Spec::dense(backprop.dtype, input.shape->before_axis(1));
}

/// Indices in row-major order, and where each came from if they had to be sorted.
struct Ordered {
  explicit Ordered(const Tensor& given) : indices(given) {
    if (is_canonical(entries_of(given))) return;
    const SortedEntries sorted = sort_entries(entries_of(given));
    if (sorted.has_repeats) check_no_repeats(entries_of(given));
    indices = {sorted.indices, given.shape()};
    order = sorted.order;
  }

  Tensor indices;
  std::optional<Array> order;
};

/// The gradient at each of the input's indices: the result's there, or else 0.
Tensor route(const Value& backprop, const Tensor& input_indices, const Tensor& result_indices) {
  const Array given = backprop.dense().values();
  const Shape shape = input_indices.shape().before_axis(1);
  if (const Merge merge(entries_of(input_indices), entries_of(result_indices));
      merge.is_canonical())
    return {merge.matches(given), shape};
  const Ordered input(input_indices);
  const Ordered result(result_indices);
  Array found = Merge(entries_of(input.indices), entries_of(result.indices))
                    .matches(result.order ? take(given, integers_of(*result.order)) : given);
  if (input.order) put(copy_of(found), integers_of(*input.order), found);
  return {found, shape};
}

ElementSpec add_grad_rule(const Op& /*op*/, Specs args) {
  return ElementSpec::tuple(
      {input_gradient(args[0], args[1], "a_indices", args[3], "sum_indices"),
       input_gradient(args[0], args[2], "b_indices", args[3], "sum_indices")});
}

Element add_grad(const Op& op, Values args) {
  add_grad_rule(op, specs_of(args));
  return Element::tuple({route(args[0], args[1].dense(), args[3].dense()),
                         route(args[0], args[2].dense(), args[3].dense())});
}

ElementSpec slice_grad_rule(const Op& /*op*/, Specs args) {
  Spec result = input_gradient(args[0], args[1], "input_indices", args[3], "output_indices");
  expect_index_vector(args[2], (*args[1].shape)[1], "input_start");
  return result;
}

/// Writes for each of `input` the next of `gradients` if it is the next of `output` once that is
/// shifted, and else zero. Returns how many were used.
template <class Item, class Rank>
int64_t deal_out(Entries input, Entries output, const int64_t* __restrict shift, Rank rank,
                 const Item* gradients, Item* __restrict out) {
  constexpr int64_t kPrefetchDistance = 1024;
  const auto is_shifted = [&](const int64_t* index, const int64_t* unshifted) {
#pragma GCC unroll 2
    for (int64_t axis = rank - 1, sum = 0; axis >= 0; --axis) {
      if (__builtin_add_overflow(unshifted[axis], shift[axis], &sum) || sum != index[axis])
        return false;
    }
    return true;
  };
  int64_t entry = 0;
  int64_t next = 0;
  for (; entry < input.count && next < output.count; ++entry) {
    const int64_t* const index = input.indices + entry * rank;
    __builtin_prefetch(index + kPrefetchDistance);
    out[entry] = is_shifted(index, output.indices + next * rank) ? gradients[next++] : Item{};
  }
  std::fill(out + entry, out + input.count, Item{});
  return next;
}

/// `deal_out` for the entries of `input` from `begin` up to `end`, a few at a time, so that they
/// are still in the cache when their order is checked. Tells whether they rise and use all
/// gradients.
bool deal_all(const Entries& input, int64_t begin, int64_t end, Entries output, const Shape& shift,
              const std::byte* gradients, Array& out) {
  constexpr int64_t kAtOnce = 512;
  const IndexLoops loops = index_loops(input.rank);
  for (int64_t stop = 0; begin < end; begin = stop) {
    stop = std::min(begin + kAtOnce, end);
    visit_word(item_size(out.dtype()), [&]<class Item>(Item) {
      const int64_t used = with_constant_rank(input.rank, [&](auto rank) {
        return deal_out(input.slice(begin, stop), output, shift.begin(), rank,
                        reinterpret_cast<const Item*>(gradients), out.mutable_data<Item>() + begin);
      });
      output = output.slice(used, output.count);
      gradients += used * sizeof(Item);
    });
    if (!loops.rises(input.slice(std::max<int64_t>(begin - 1, 0), stop))) return false;
  }
  return output.count == 0;
}

/// `route` for what `slice` makes of a canonical tensor, whose entries are kept in long stretches.
/// Gives nothing for other indices.
std::optional<Array> route_in_order(const Array& gradients, const Entries& input,
                                    const Entries& output, const Shape& start) {
  const int64_t parts = part_count(input.count);
  std::vector<int64_t> firsts(parts + 1, output.count);
  firsts[0] = 0;
  for (int64_t part = 1; part < parts; ++part) {
    Shape index(input.index(part_begin(part, parts, input.count)));
    for (int64_t axis = 0; axis < input.rank; ++axis) {
      if (__builtin_sub_overflow(index[axis], start[axis], &index[axis])) return std::nullopt;
    }
    firsts[part] = first_not_before(output, firsts[part - 1], index);
  }
  Array found = Array::allocate(gradients.dtype(), input.count);
  std::atomic<bool> fits = true;
  for_each_part(parts, [&](int64_t part) {
    if (!deal_all(input, part_begin(part, parts, input.count),
                  part_begin(part + 1, parts, input.count),
                  output.slice(firsts[part], firsts[part + 1]), start,
                  gradients.data() + firsts[part] * item_size(found.dtype()), found))
      fits = false;
  });
  return fits ? std::optional(found) : std::nullopt;
}

Element slice_grad(const Op& op, Values args) {
  slice_grad_rule(op, specs_of(args));
  const Shape start = shape_from(args[2]);
  const Entries given = entries_of(args[3].dense());
  const Entries input = entries_of(args[1].dense());
  if (const std::optional<Array> found =
          route_in_order(args[0].dense().values(), input, given, start))
    return Tensor(*found, {input.count});
  const Tensor shifted(shifted_indices(given, start), {given.count, given.rank});
  return route(args[0], args[1].dense(), shifted);
}

ElementSpec fill_grad_rule(const Op& /*op*/, Specs args) {
  expect_index_vector(args[0], kUnknown, "reverse_index_map");
  expect_gradient(args[1], "grad_values");
  return ElementSpec::tuple(
      {Spec::dense(args[1].dtype, *args[0].shape), Spec::dense(args[1].dtype, {})});
}

Element fill_grad(const Op& /*op*/, Values args) {
  const Array reverse = as_int64(args[0].dense().values());
  const Array gradients = args[1].dense().values();
  Array is_filled = tabulate(gradients.size(), [](int64_t) { return true; });
  Array own = Array::allocate(gradients.dtype(), reverse.size());
  visit_word(item_size(own.dtype()), [&]<class Item>(Item) {
    parallel_for(reverse.size(), [&](int64_t begin, int64_t end) {
      const std::span in(gradients.data<Item>(), gradients.size());
      bool* const flags = is_filled.mutable_data<bool>();
      Item* out = own.mutable_data<Item>() + begin;
      for (const int64_t place : integers_of(reverse).subspan(begin, end - begin)) {
        if (place < 0 || place >= std::ssize(in))
          throw data_error("reverse_index_map holds {}, but there are {} grad_values", place,
                           in.size());
        std::atomic_ref(flags[place]).store(false, std::memory_order_relaxed);
        *out++ = in[place];
      }
    });
  });
  const Array filled = Mask(is_filled).apply(gradients);
  const Array sum = collapse_runs(Reduction::sum, filled, Axis::uniform(1, filled.size()));
  return Element::tuple({Tensor(own, {own.size()}), Tensor(cast_values(sum, own.dtype()), {})});
}

[[gnu::constructor(kDefineOps)]] void define_sparse_gradients_ops() {
  const auto two = [](const Op&) { return 2; };
  define_op(
      "sparse.add_grad(backprop_val_grad, a_indices: tensor[int64], b_indices: tensor[int64], "
      "sum_indices: tensor[int64])",
      "The gradients of the values of both operands of `add`.", add_grad_rule, PerElement{add_grad})
      .result_count = two;
  define_op(
      "sparse.slice_grad(backprop_val_grad, input_indices: tensor[int64], input_start: "
      "tensor[int64], output_indices: tensor[int64])",
      "The gradient of the values of the input of `slice`.", slice_grad_rule,
      PerElement{slice_grad});
  define_op("sparse.fill_empty_rows_grad(reverse_index_map: tensor[int64], grad_values)",
            "The gradients of the input's values and of the default value of `fill_empty_rows`.",
            fill_grad_rule, PerElement{fill_grad})
      .result_count = two;
}

}  // namespace
}  // namespace feedmill
