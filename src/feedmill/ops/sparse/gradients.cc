#include "feedmill/ops/sparse/gradients.h"

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/flat.h"
#include "feedmill/ops/sparse/entries.h"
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

/// The gradient at each of the input's indices: the result's there, or else 0.
Tensor route(const Value& backprop, const Tensor& input, const Tensor& result) {
  const Array matches = match_entries(entries_of(input), entries_of(result));
  return {take(backprop.dense().values(), integers_of(matches)), {matches.size()}};
}

ElementSpec add_rule(const Op& /*op*/, std::span<const Spec> args) {
  return ElementSpec::tuple(
      {input_gradient(args[0], args[1], "a_indices", args[3], "sum_indices"),
       input_gradient(args[0], args[2], "b_indices", args[3], "sum_indices")});
}

Element add_grad(const Op& op, std::span<const Value> args) {
  add_rule(op, specs_of(args));
  return Element::tuple({route(args[0], args[1].dense(), args[3].dense()),
                         route(args[0], args[2].dense(), args[3].dense())});
}

ElementSpec slice_rule(const Op& /*op*/, std::span<const Spec> args) {
  const Spec result = input_gradient(args[0], args[1], "input_indices", args[3], "output_indices");
  expect_index_vector(args[2], (*args[1].shape)[1], "input_start");
  return result;
}

Element slice_grad(const Op& op, std::span<const Value> args) {
  slice_rule(op, specs_of(args));
  const Shape start = shape_from(args[2]);
  Tensor shifted = args[3].dense();
  const auto indices = shifted.mutable_span<int64_t>();
  for (size_t i = 0; i < indices.size(); i += start.rank()) {
    for (int64_t axis = 0; axis < start.rank(); ++axis)
      indices[i + axis] = checked_add(indices[i + axis], start[axis]);
  }
  return route(args[0], args[1].dense(), shifted);
}

ElementSpec fill_rule(const Op& /*op*/, std::span<const Spec> args) {
  expect_index_vector(args[0], kUnknown, "reverse_index_map");
  expect_gradient(args[1], "grad_values");
  return ElementSpec::tuple(
      {Spec::dense(args[1].dtype, *args[0].shape), Spec::dense(args[1].dtype, {})});
}

Element fill_grad(const Op& /*op*/, std::span<const Value> args) {
  const Array reverse = cast_values(args[0].dense().values(), DType::int64).copy();
  const Array gradients = args[1].dense().values();
  std::vector<bool> is_own(gradients.size());
  for (const int64_t place : integers_of(reverse)) {
    if (place < 0 || place >= gradients.size()) {
      throw data_error("reverse_index_map holds {}, but there are {} grad_values", place,
                       gradients.size());
    }
    is_own[place] = true;
  }
  const Array filled = take(
      gradients,
      integers_of(places_where(gradients.size(), [&](int64_t place) { return !is_own[place]; })));
  const std::vector<int64_t> one_segment(filled.size());
  return Element::tuple({Tensor(take(gradients, integers_of(reverse)), {reverse.size()}),
                         Tensor(reduce_segments(Reduction::sum, filled, one_segment, 1), {})});
}

[[gnu::constructor(kDefineOps)]] void define() {
  const std::vector<std::optional<DType>> then_indices = {std::nullopt, DType::int64, DType::int64,
                                                          DType::int64};
  define_op({"sparse.add_grad", add_rule, per_element(add_grad), then_indices});
  define_op({"sparse.slice_grad", slice_rule, per_element(slice_grad), then_indices});
  define_op({"sparse.fill_empty_rows_grad", fill_rule, per_element(fill_grad), {DType::int64}});
}

}  // namespace
}  // namespace feedmill
