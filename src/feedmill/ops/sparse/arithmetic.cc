#include <cmath>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/flat.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/merge.h"
#include "feedmill/ops/sparse/order.h"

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

template <class T>
Array is_kept(const Array& sums, const Array& is_shared, double threshold) {
  const Array wide = cast_values(sums, dtype_of<T>());
  return tabulate(sums.size(), [&](int64_t i) {
    return !is_shared.data<bool>()[i] || !(std::abs(wide.data<T>()[i]) < threshold);
  });
}

SparseTensor combine_sparse(Binary function, Values args, double threshold = 0) {
  const Shape shape = common_shape(args[0].spec(), args[1].spec());
  const SparseTensor a = canonical(args[0].sparse());
  const SparseTensor b = canonical(args[1].sparse());
  const Merge merge(entries_of(a.indices()), entries_of(b.indices()));
  Array values = combine_values(function, merge.values_of(0, a.values().values()),
                                merge.values_of(1, b.values().values()));
  if (!(threshold > 0)) return sparse_of(merge.indices(), std::move(values), shape);
  // TensorFlow compares in the values' own precision.
  const DType precision = a.dtype() == DType::complex64 ? DType::float32
                          : is_floating(a.dtype())      ? a.dtype()
                                                        : DType::float64;
  const double bound =
      *cast_values(cast_values(Tensor::scalar(threshold).values(), precision), DType::float64)
           .data<double>();
  const Mask kept((is_complex(a.dtype()) ? is_kept<std::complex<double>>
                                         : is_kept<double>)(values, merge.is_shared(), bound));
  return sparse_of(kept.apply(merge.indices(), shape.rank()), kept.apply(values), shape);
}

Tensor add_to_dense(const SparseTensor& sparse, const Tensor& dense) {
  check_no_repeats(sparse);
  const Entries entries = entries_of(sparse.indices());
  const Shape strides = strides_of(dense.shape());
  Array result = copy_of(dense.values());
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    std::array<int64_t, 2048> memory;  // So few at a time that their places stay in the cache.
    for (; begin < end; begin += std::ssize(memory)) {
      const Dims places(memory.data(), std::min(end - begin, std::ssize(memory)));
      write_offsets(entries.slice(begin, begin + std::ssize(places)), strides, 0, memory.data());
      put(combine_values(Binary::add, take(result, places),
                         sparse.values().values().slice(begin, std::ssize(places))),
          places, result);
    }
  });
  return {std::move(result), dense.shape()};
}

ElementSpec add_rule(const Op& /*op*/, Specs args) {
  expect_one_sparse(args[0], args[1], /*both_may_be=*/true);
  expect_numbers(args[0], "a");
  return Spec{args[0].kind == args[1].kind ? Kind::sparse : Kind::dense, args[0].dtype,
              common_shape(args[0], args[1])};
}

Element add(const Op& op, Values args) {
  if (args[0].kind() == args[1].kind())
    return combine_sparse(Binary::add, args, op.get<double>("threshold"));
  common_shape(args[0].spec(), args[1].spec());
  const size_t sparse = args[0].kind() == Kind::sparse ? 0 : 1;
  return add_to_dense(args[sparse].sparse(), args[1 - sparse].dense());
}

void define_extremum(std::string_view name, Binary function, std::string_view doc) {
  const auto rule = [](const Op&, Specs args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_a");
    expect_kind(args[1], Kind::sparse, "sp_b");
    expect_numbers(args[0], "sp_a", /*complex_too=*/false);
    return Spec::sparse(args[0].dtype, common_shape(args[0], args[1]));
  };
  const auto combine = [=](const Op&, Values args) -> Element {
    return combine_sparse(function, args);
  };
  define_op(fmt::format("sparse.{}(sp_a: T, sp_b: T)", name), doc, rule, PerElement{combine});
}

void define_cwise(std::string_view name, Binary function, std::string_view doc) {
  const auto rule = [](const Op&, Specs args) -> ElementSpec {
    expect_kind(args[0], Kind::sparse, "sp_t");
    expect_kind(args[1], Kind::dense, "dense_t");
    expect_numbers(args[0], "sp_t");
    broadcast_side(*args[0].shape, *args[1].shape);
    return args[0];
  };
  define_op(fmt::format("sparse.{}(sp_t: T, dense_t: T)", name), doc, rule,
            [=](const Call& call) -> Columns {
              const DenseColumn& dense = call.args[1].stored();
              DenseColumn stored = call.args[0].stored().unrepeated();
              stored.values = combine_values(
                  function, stored.values,
                  take(dense.values, integers_of(places_in(dense.layout, call.args[0]))));
              return call.args[0].with_stored(std::move(stored));
            });
}

[[gnu::constructor(kDefineOps)]] void define_sparse_arithmetic_ops() {
  define_op("sparse.add(a: T, b: T, threshold: float = 0)",
            "The sum of operands of one shape: dense if one of them is. Where both are sparse and "
            "have an entry, a sum whose magnitude is below `threshold` is dropped.",
            add_rule, PerElement{add});
  define_extremum(
      "maximum", Binary::maximum,
      "The larger value at each index that either has, with 0 where the other has no entry.");
  define_extremum(
      "minimum", Binary::minimum,
      "The smaller value at each index that either has, with 0 where the other has no entry.");
  define_cwise("cwise_mul", Binary::multiply,
               "The entries times a dense value that broadcasts to their shape.");
  define_cwise("cwise_div", Binary::divide,
               "The entries over a dense value that broadcasts. Integers divide toward zero.");
  define_cwise("cwise_add", Binary::add,
               "The entries plus a dense value that broadcasts. The implicit zeros stay.");
}

}  // namespace
}  // namespace feedmill
