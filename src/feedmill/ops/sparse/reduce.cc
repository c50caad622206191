#include "feedmill/ops/sparse/reduce.h"

#include <algorithm>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

/// 1 for each axis that is reduced, and 0 for the others.
Shape reduced_axes(const Op& op, int64_t rank) {
  const auto* axes = op.find<Shape>("axis");
  if (axes == nullptr) return Shape::filled(rank, 1);
  Shape reduced = Shape::filled(rank, 0);
  for (const int64_t axis : *axes) reduced[normalize_axis(axis, rank)] = 1;
  return reduced;
}

Shape reduced_shape(const Shape& shape, const Shape& reduced, bool keepdims) {
  Shape result;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (reduced[axis] == 0 || keepdims) result.push_back(reduced[axis] == 0 ? shape[axis] : 1);
  }
  return result;
}

Element reduce(Reduction reduction, const Op& op, const SparseTensor& input) {
  const Entries entries = entries_of(input.indices());
  if (reduction != Reduction::sum) check_no_repeats(entries);
  const Shape reduced = reduced_axes(op, input.rank());
  const bool keepdims = op.get<bool>("keepdims");
  const Shape shape = reduced_shape(input.dense_shape(), reduced, keepdims);
  if (!op.get<bool>("output_is_sparse")) {
    const Array places =
        offsets_of(entries, strides_of(reduced_shape(input.dense_shape(), reduced, true)));
    return Tensor(reduce_segments(reduction, input.values().values(), integers_of(places),
                                  element_count(shape)),
                  shape);
  }
  Array indices = Array::allocate(DType::int64, entries.count * shape.rank());
  auto* column = indices.mutable_data<int64_t>();
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    if (reduced[axis] != 0 && !keepdims) continue;
    const int64_t kept = 1 - reduced[axis];
    const int64_t rank = shape.rank();
    for (int64_t entry = 0; entry < entries.count; ++entry)
      column[entry * rank] = entries.index(entry)[axis] * kept;
    ++column;
  }
  return reduce_repeats(reduction, sparse_of(std::move(indices), input.values().values(), shape));
}

void define_reduction(std::string name, Reduction reduction) {
  const auto rule = [=](const Op& op, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_input");
    expect_numbers(args[0], "sp_input", /*complex_too=*/reduction == Reduction::sum);
    return Spec{
        op.get<bool>("output_is_sparse") ? Kind::sparse : Kind::dense, args[0].dtype,
        reduced_shape(*args[0].shape, reduced_axes(op, args[0].rank()), op.get<bool>("keepdims"))};
  };
  define_op({std::move(name), rule, per_element([=](const Op& op, std::span<const Value> args) {
               return reduce(reduction, op, args[0].sparse());
             })});
}

ElementSpec softmax_rule(const Op& /*op*/, std::span<const Spec> args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_min_rank(args[0], 1, "sp_input");
  if (!is_floating(args[0].dtype))
    throw type_error("sp_input must hold floats, but is {}", to_string(args[0]));
  return args[0];
}

template <class T>
Array softmax_values(const SparseTensor& input) {
  const Entries entries = entries_of(input.indices());
  const Array starts = places_where(entries.count + 1, [&](int64_t entry) {
    return entry == 0 || entry == entries.count ||
           compare(entries.index(entry - 1).first(entries.rank - 1), entries.index(entry)) != 0;
  });
  const Array logits = cast_values(input.values().values(), dtype_of<T>());
  Array result = Array::allocate(logits.dtype(), logits.size());
  const UnaryLoop exp = unary_loop(Unary::exp, logits.dtype());
  const Dims bounds = integers_of(starts);
  for (size_t row = 1; row < bounds.size(); ++row) {
    const std::span in(logits.data<T>() + bounds[row - 1], logits.data<T>() + bounds[row]);
    const std::span out(result.mutable_data<T>() + bounds[row - 1], in.size());
    const T largest = std::ranges::max(in);
    std::transform(in.begin(), in.end(), out.begin(), [=](T logit) { return logit - largest; });
    exp(out.data(), out.data(), std::ssize(out));
    double total = 0;
    for (const T term : out) total += term;
    for (T& term : out) term /= static_cast<T>(total);
  }
  return cast_values(std::move(result), input.dtype());
}

Element softmax(const Op& /*op*/, std::span<const Value> args) {
  const SparseTensor input = canonical(args[0].sparse());
  return Value(input).with_stored(input.dtype() == DType::float64 ? softmax_values<double>(input)
                                                                  : softmax_values<float>(input));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_reduction("sparse.reduce_sum", Reduction::sum);
  define_reduction("sparse.reduce_max", Reduction::max);
  define_op({"sparse.softmax", softmax_rule, per_element(softmax)});
}

}  // namespace

SparseTensor reduce_repeats(Reduction reduction, const SparseTensor& tensor) {
  const Entries entries = entries_of(tensor.indices());
  const Array order = row_major_order(entries);
  Array segments = Array::allocate(DType::int64, entries.count);
  ArrayBuilder firsts(DType::int64, entries.count);
  int64_t previous = 0;
  for (const int64_t entry : integers_of(order)) {
    if (firsts.size() == 0 || compare(entries.index(previous), entries.index(entry)) != 0) {
      firsts.append_int64(previous = entry);
    }
    segments.mutable_data<int64_t>()[entry] = firsts.size() - 1;
  }
  const Array distinct = firsts.finish();
  return sparse_of(
      take(tensor.indices().values(), integers_of(distinct), tensor.rank()),
      reduce_segments(reduction, tensor.values().values(), integers_of(segments), distinct.size()),
      tensor.dense_shape());
}

}  // namespace feedmill
