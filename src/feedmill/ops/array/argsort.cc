#include <bit>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/sort.h"
#include "feedmill/ops/array/transpose.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// An unsigned number in the order of the values. NaN comes last, and the two zeros are equal.
template <class T>
auto rank_of(T value) {
  using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<Bits>(value + T{0});
    return is_nan(value) ? ~Bits{} : (bits & kSign) != 0 ? ~bits : bits | kSign;
  } else {
    return static_cast<Bits>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

constexpr int64_t kShortRun = 32;

/// A value's place is the number of those before it. Counting them takes no branch.
template <class T, class Bits>
void order_by_counting(const T* in, int32_t count, Bits flip, int32_t* out) {
  std::array<Bits, kShortRun> ranks;
  for (int32_t i = 0; i < count; ++i) ranks[i] = rank_of(in[i]) ^ flip;
  std::array<int32_t, kShortRun> places{};
  for (int32_t i = 1; i < count; ++i) {
    int32_t place = 0;
    for (int32_t j = 0; j < i; ++j) {
      const int32_t is_before = ranks[j] <= ranks[i] ? 1 : 0;
      place += is_before;
      places[j] += 1 - is_before;
    }
    places[i] = place;
  }
  for (int32_t i = 0; i < count; ++i) out[places[i]] = i;
}

/// Sorts keys with a value's rank in the high half and its place in the low one.
template <class T, class Bits>
void order_by_sorting(const T* in, int32_t count, Bits flip, int32_t* out) {
  using Key = std::conditional_t<sizeof(T) == 4, uint64_t, __uint128_t>;
  constexpr int kHalf = 8 * sizeof(T);
  const Buffer memory = Buffer::allocate(count, sizeof(Key));
  const std::span keys(memory.data<Key>(), count);
  for (size_t i = 0; i < keys.size(); ++i) keys[i] = (Key{rank_of(in[i]) ^ flip} << kHalf) | i;
  sort_keys(keys, kHalf, [out](int64_t first, std::span<const Key> sorted) {
    for (const Key key : sorted) out[first++] = static_cast<int32_t>(key);
  });
}

template <class T>
Array order_of_runs(const Array& given, const Axis& runs, bool descending) {
  using Bits = decltype(rank_of(T{}));
  const Array values = cast_values(given, dtype_of<T>());
  const Bits flip = descending ? ~Bits{} : 0;
  Array order = Array::allocate(DType::int32, values.size());
  const auto order_run = [&](int64_t run) {
    if (!std::in_range<int32_t>(runs.count(run)))
      throw data_error("{} places are out of range for int32", runs.count(run));
    const auto count = static_cast<int32_t>(runs.count(run));
    const T* in = values.data<T>() + runs.begin(run);
    int32_t* out = order.mutable_data<int32_t>() + runs.begin(run);
    count <= kShortRun ? order_by_counting(in, count, flip, out)
                       : order_by_sorting(in, count, flip, out);
  };
  parallel_for(values.size() == 0 ? 0 : runs.parents(), 8 * values.size(),
               [&](int64_t begin, int64_t end) {
                 for (int64_t run = begin; run < end; ++run) order_run(run);
               });
  return order;
}

bool is_descending(const Op& op) {
  const auto& direction = op.get<std::string>("direction");
  if (direction != "ASCENDING" && direction != "DESCENDING") {
    throw argument_error("direction must be ASCENDING or DESCENDING, not {}", quote(direction));
  }
  return direction == "DESCENDING";
}

ElementSpec argsort_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "values");
  expect_numbers(args[0], "values", /*complex_too=*/false);
  is_descending(op);
  if (axis_of(op, args[0].rank()) != args[0].rank() - 1 && args[0].kind == Kind::ragged) {
    throw argument_error("ragged values can be sorted only along their last axis");
  }
  return with_dtype(args[0], DType::int32);
}

Tree argsort(const Call& call) {
  const int64_t rank = call.args[0].rank();
  const int64_t axis = axis_of(call.op, rank);
  Tree tree = transposed(tree_of(call.args[0]), moving_axis(rank, axis, rank - 1));
  const DType dtype = tree.values.dtype();
  const auto order = dtype == DType::float64                           ? order_of_runs<double>
                     : is_floating(dtype)                              ? order_of_runs<float>
                     : dtype == DType::uint64                          ? order_of_runs<uint64_t>
                     : dtype == DType::int64 || dtype == DType::uint32 ? order_of_runs<int64_t>
                                                                       : order_of_runs<int32_t>;
  tree.values = order(tree.values, tree.axes.back(), is_descending(call.op));
  return transposed(tree, moving_axis(rank, rank - 1, axis));
}

[[gnu::constructor(kDefineOps)]] void define_array_argsort_ops() {
  define_op("argsort(values, axis: int = -1, direction: str = 'ASCENDING', stable: bool = False)",
            "The int32 places that put the values along `axis` in order. It is always stable, and "
            "NaN counts as the largest.",
            argsort_rule, tree_kernel(argsort));
}

}  // namespace
}  // namespace feedmill
