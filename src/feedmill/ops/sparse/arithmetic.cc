#include <cmath>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/tabulate.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/broadcast.h"
#include "feedmill/ops/sparse/dense_form.h"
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
  Array values = merge.combined(function, a.values().values(), b.values().values());
  if (!(threshold > 0)) return sparse_of(merge.indices(), std::move(values), shape);
  // TensorFlow compares in the values' own precision.
  const DType precision = a.dtype() == DType::complex64 ? DType::float32
                          : is_floating(a.dtype())      ? a.dtype()
                                                        : DType::float64;
  const double bound =
      *cast_values(cast_values(Tensor::scalar(threshold).values(), precision), DType::float64)
           .data<double>();
  const Array trues =
      tabulate(std::max(a.entry_count(), b.entry_count()), [](int64_t) { return true; });
  const Array is_shared = merge.combined(Binary::logical_and, trues, trues);
  const Mask kept((is_complex(a.dtype()) ? is_kept<std::complex<double>>
                                         : is_kept<double>)(values, is_shared, bound));
  return sparse_of(kept.apply(merge.indices(), shape.rank()), kept.apply(values), shape);
}

Tensor add_to_dense(const SparseTensor& given, const Tensor& dense) {
  const SparseTensor sparse = canonical(given);
  // A positive zero would change a negative one.
  const Array neutral =
      cast_values(Tensor::scalar(std::complex(-0.0, -0.0)).values(), dense.dtype());
  Array result = Array::allocate(dense.dtype(), dense.size());
  DenseForm{entries_of(sparse.indices()), sparse.values().values().data(), neutral.data(),
            dense.dtype(), dense.shape()}
      .write(result.mutable_data(), dense.values().data());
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
              const DType dtype = call.args[0].dtype();
              return combine_with_dense({function, dtype, dtype}, call.args[0],
                                        call.args[1].stored(), /*dense_is_first=*/false);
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
