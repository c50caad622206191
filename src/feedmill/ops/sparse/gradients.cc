#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/flat.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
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
Tensor route(const Value& backprop, const Ordered& input, const Ordered& result) {
  const Array given = backprop.dense().values();
  Array found = Merge(entries_of(input.indices), entries_of(result.indices))
                    .matches(result.order ? take(given, integers_of(*result.order)) : given);
  if (input.order) put(copy_of(found), integers_of(*input.order), found);
  return {found, {found.size()}};
}

ElementSpec add_rule(const Op& /*op*/, Specs args) {
  return ElementSpec::tuple(
      {input_gradient(args[0], args[1], "a_indices", args[3], "sum_indices"),
       input_gradient(args[0], args[2], "b_indices", args[3], "sum_indices")});
}

Element add_grad(const Op& op, Values args) {
  add_rule(op, specs_of(args));
  const Ordered sum(args[3].dense());
  return Element::tuple({route(args[0], Ordered(args[1].dense()), sum),
                         route(args[0], Ordered(args[2].dense()), sum)});
}

ElementSpec slice_rule(const Op& /*op*/, Specs args) {
  const Spec result = input_gradient(args[0], args[1], "input_indices", args[3], "output_indices");
  expect_index_vector(args[2], (*args[1].shape)[1], "input_start");
  return result;
}

Element slice_grad(const Op& op, Values args) {
  slice_rule(op, specs_of(args));
  const Shape start = shape_from(args[2]);
  const Entries given = entries_of(args[3].dense());
  Array shifted = Array::allocate(DType::int64, given.count * given.rank);
  parallel_for(given.count, [&](int64_t begin, int64_t end) {
    with_constant_rank(given.rank,
                       [=, shift = Dims(start), out = shifted.mutable_data<int64_t>()](auto rank) {
                         for (int64_t i = begin * rank; i < end * rank; i += rank) {
                           for (int64_t axis = 0; axis < rank; ++axis)
                             out[i + axis] = checked_add(given.indices[i + axis], shift[axis]);
                         }
                       });
  });
  return route(args[0], Ordered(args[1].dense()), Ordered({shifted, {given.count, given.rank}}));
}

ElementSpec fill_rule(const Op& /*op*/, Specs args) {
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

[[gnu::constructor(kDefineOps)]] void define() {
  const auto two = [](const Op&) { return 2; };
  define_op(
      "sparse.add_grad(backprop_val_grad, a_indices: tensor[int64], b_indices: tensor[int64], "
      "sum_indices: tensor[int64])",
      "The gradients of the values of both operands of `add`.", add_rule, PerElement{add_grad})
      .result_count = two;
  define_op(
      "sparse.slice_grad(backprop_val_grad, input_indices: tensor[int64], input_start: "
      "tensor[int64], output_indices: tensor[int64])",
      "The gradient of the values of the input of `slice`.", slice_rule, PerElement{slice_grad});
  define_op("sparse.fill_empty_rows_grad(reverse_index_map: tensor[int64], grad_values)",
            "The gradients of the input's values and of the default value of `fill_empty_rows`.",
            fill_rule, PerElement{fill_grad})
      .result_count = two;
}

}  // namespace
}  // namespace feedmill
