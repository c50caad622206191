#include "feedmill/ops/sparse/arithmetic.h"

#include <cmath>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/flat.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

/// The shape that both operands have, as far as either tells it.
Shape common_shape(const Spec& a, const Spec& b) {
  if (!are_compatible(*a.shape, *b.shape)) {
    throw argument_error("the shapes {} and {} differ", describe(*a.shape), describe(*b.shape));
  }
  Shape shape = *a.shape;
  for (int64_t axis = 0; axis < shape.rank(); ++axis)
    shape[axis] = std::max(shape[axis], (*b.shape)[axis]);
  return shape;
}

/// Every index that either of two canonical tensors has, with its entry in each, or kNowhere.
struct Union {
  Array indices;
  Array left;
  Array right;
};

template <size_t Rank>
Union merge_rank(const Entries& a, const Entries& b) {
  const int64_t rank = Rank == std::dynamic_extent ? a.rank : Rank;
  const int64_t most = a.count + b.count;
  Union all{Array::allocate(DType::int64, most * rank), Array::allocate(DType::int64, most),
            Array::allocate(DType::int64, most)};
  int64_t count = 0;
  for (int64_t i = 0, j = 0; i < a.count || j < b.count; ++count) {
    const int64_t* x = a.indices + i * rank;
    const int64_t* y = b.indices + j * rank;
    // Which side comes next is a coin toss, so nothing here branches on it.
    int64_t order = i == a.count ? 1 : j == b.count ? -1 : 0;
    for (int64_t axis = rank - 1; axis >= 0 && i < a.count && j < b.count; --axis) {
      order = x[axis] == y[axis] ? order : x[axis] - y[axis];
    }
    const int64_t from_a = order <= 0 ? 1 : 0;
    const int64_t from_b = order >= 0 ? 1 : 0;
    const int64_t* next = std::array{y, x}[from_a];
    for (int64_t axis = 0; axis < rank; ++axis)
      all.indices.mutable_data<int64_t>()[count * rank + axis] = next[axis];
    all.left.mutable_data<int64_t>()[count] = i | (from_a - 1);
    all.right.mutable_data<int64_t>()[count] = j | (from_b - 1);
    i += from_a;
    j += from_b;
  }
  return {all.indices.slice(0, count * rank), all.left.slice(0, count), all.right.slice(0, count)};
}

SparseTensor without_small_sums(const SparseTensor& sums, const Union& sides, double threshold) {
  const Array wide = cast_values(sums.values().values(), DType::complex128);
  const Array kept = places_where(sums.entry_count(), [&](int64_t entry) {
    return integers_of(sides.left)[entry] == kNowhere ||
           integers_of(sides.right)[entry] == kNowhere ||
           !(std::abs(wide.data<std::complex<double>>()[entry]) < threshold);
  });
  return take_entries(sums, integers_of(kept));
}

SparseTensor combine_sparse(Binary function, std::span<const Value> args, double threshold = 0) {
  const Shape shape = common_shape(args[0].spec(), args[1].spec());
  const SparseTensor a = canonical(args[0].sparse());
  const SparseTensor b = canonical(args[1].sparse());
  const auto merge = a.rank() == 2 ? merge_rank<2> : merge_rank<std::dynamic_extent>;
  const Union sides = merge(entries_of(a.indices()), entries_of(b.indices()));
  SparseTensor result =
      sparse_of(sides.indices,
                combine_values(function, take(a.values().values(), integers_of(sides.left)),
                               take(b.values().values(), integers_of(sides.right))),
                shape);
  if (!(threshold > 0)) return result;
  // TensorFlow compares in the values' own precision.
  const Array bound =
      cast_values(Tensor::scalar(threshold).values(), a.dtype() == DType::complex64 ? DType::float32
                                                      : is_floating(a.dtype())      ? a.dtype()
                                                                               : DType::float64);
  return without_small_sums(result, sides, *cast_values(bound, DType::float64).data<double>());
}

Tensor add_to_dense(const SparseTensor& sparse, const Tensor& dense) {
  const Entries entries = entries_of(sparse.indices());
  check_no_repeats(entries);
  const Array places = offsets_of(entries, strides_of(dense.shape()));
  const Array sums = combine_values(Binary::add, take(dense.values(), integers_of(places)),
                                    sparse.values().values());
  Array result = dense.values().copy();
  const int64_t size = item_size(dense.dtype());
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    std::memcpy(result.mutable_data() + integers_of(places)[entry] * size,
                sums.data() + entry * size, size);
  }
  return {std::move(result), dense.shape()};
}

ElementSpec add_rule(const Op& /*op*/, std::span<const Spec> args) {
  expect_one_sparse(args[0], args[1], /*both_may_be=*/true);
  expect_numbers(args[0], "a");
  return Spec{args[0].kind == args[1].kind ? Kind::sparse : Kind::dense, args[0].dtype,
              common_shape(args[0], args[1])};
}

Element add(const Op& op, std::span<const Value> args) {
  if (args[0].kind() == args[1].kind())
    return combine_sparse(Binary::add, args, op.get<double>("threshold"));
  common_shape(args[0].spec(), args[1].spec());
  const size_t sparse = args[0].kind() == Kind::sparse ? 0 : 1;
  return add_to_dense(args[sparse].sparse(), args[1 - sparse].dense());
}

void define_extremum(std::string name, Binary function) {
  const auto rule = [](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_a");
    expect_kind(args[1], Kind::sparse, "sp_b");
    expect_numbers(args[0], "sp_a", /*complex_too=*/false);
    return Spec::sparse(args[0].dtype, common_shape(args[0], args[1]));
  };
  const auto combine = [=](const Op&, std::span<const Value> args) -> Element {
    return combine_sparse(function, args);
  };
  define_op({std::move(name), rule, per_element(combine), {}, /*same_dtypes=*/true});
}

/// The dense operand's shape at the sparse one's rank. Throws unless it broadcasts to that one's.
Shape broadcast_side(const Shape& sparse, const Shape& dense) {
  bool fits = dense.rank() <= sparse.rank();
  Shape shape = Shape::filled(fits ? sparse.rank() - dense.rank() : 0, 1) + dense;
  for (int64_t axis = 0; fits && axis < shape.rank(); ++axis) {
    fits = shape[axis] == 1 || are_compatible({shape[axis]}, {sparse[axis]});
  }
  if (!fits) {
    throw argument_error("the dense shape {} does not broadcast to the sparse one, {}",
                         describe(dense), describe(sparse));
  }
  return shape;
}

void define_cwise(std::string name, Binary function) {
  const auto rule = [](const Op&, std::span<const Spec> args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_t");
    expect_kind(args[1], Kind::dense, "dense_t");
    expect_numbers(args[0], "sp_t");
    broadcast_side(*args[0].shape, *args[1].shape);
    return args[0];
  };
  const auto combine = [=](const Op&, std::span<const Value> args) -> Element {
    const SparseTensor sparse = args[0].sparse();
    const Tensor dense = args[1].dense();
    const Array places =
        offsets_of(entries_of(sparse.indices()),
                   strides_of(broadcast_side(sparse.dense_shape(), dense.shape())));
    return args[0].with_stored(combine_values(function, sparse.values().values(),
                                              take(dense.values(), integers_of(places))));
  };
  define_op({std::move(name), rule, per_element(combine), {}, /*same_dtypes=*/true});
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"sparse.add", add_rule, per_element(add), {}, /*same_dtypes=*/true});
  define_extremum("sparse.maximum", Binary::maximum);
  define_extremum("sparse.minimum", Binary::minimum);
  define_cwise("sparse.cwise_mul", Binary::multiply);
  define_cwise("sparse.cwise_div", Binary::divide);
  define_cwise("sparse.cwise_add", Binary::add);
}

}  // namespace
}  // namespace feedmill
