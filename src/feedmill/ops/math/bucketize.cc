#include <algorithm>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/ragged/tree.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

ElementSpec bucketize_rule(const Op& /*op*/, Specs args) {
  expect_numbers(args[0], "input", /*complex_too=*/false);
  expect_kind(args[1], Kind::dense, "boundaries");
  expect_numbers(args[1], "boundaries", /*complex_too=*/false);
  expect_rank(args[1], 1, "boundaries");
  return with_dtype(args[0], DType::int32);
}

/// A binary search whose steps do not branch on the value.
template <class T>
int32_t bucket_of(T value, std::span<const T> boundaries) {
  if (boundaries.empty()) return 0;
  size_t low = 0;
  for (size_t size = boundaries.size(); size > 1; size -= size / 2)
    low += (value < boundaries[low + size / 2] ? 0 : 1) * (size / 2);
  return static_cast<int32_t>(low) + (value < boundaries[low] ? 0 : 1);
}

template <class T>
Columns bucketize(const Call& call) {
  const DenseColumn input = call.args[0].stored().unrepeated();
  const Array values = cast_values(input.values, dtype_of<T>());
  const Layout& layout = call.args[1].stored().layout;
  const Array all = cast_values(call.args[1].stored().values, dtype_of<T>());
  Array buckets = Array::allocate(DType::int32, values.size());
  const int64_t rows = layout.is_repeated() ? 1 : call.rows;
  for (int64_t row = 0; row < rows; ++row) {
    const std::span boundaries(all.data<T>() + layout.begin(row), layout.count(row));
    if (!std::ranges::is_sorted(boundaries) || std::ranges::any_of(boundaries, is_nan<T>)) {
      throw argument_error("boundaries must be sorted, and cannot hold NaN");
    }
    const int64_t first = input.layout.begin(row);
    parallel_for(rows == 1 ? values.size() : input.layout.count(row),
                 [&](int64_t begin, int64_t end) {
                   std::transform(values.data<T>() + first + begin, values.data<T>() + first + end,
                                  buckets.mutable_data<int32_t>() + first + begin,
                                  [=](T value) { return bucket_of(value, boundaries); });
                 });
  }
  return call.args[0].with_stored({input.layout, std::move(buckets)});
}

[[gnu::constructor(kDefineOps)]] void define_math_bucketize_ops() {
  define_op("math.bucketize(input, boundaries: tensor[float64])",
            "For each value, how many of the sorted `boundaries` are not above it, as int32.",
            bucketize_rule, [](const Call& call) {
              if (call.args[0].dtype() == DType::int64 && call.args[1].dtype() == DType::int64)
                return bucketize<int64_t>(call);
              return working_dtype(call.args[0].dtype()) == DType::float32
                         ? bucketize<float>(call)
                         : bucketize<double>(call);
            });
}

}  // namespace
}  // namespace feedmill
