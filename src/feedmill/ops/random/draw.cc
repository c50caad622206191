// The ops that draw. A value's bits depend on its element's stream and its place, and on no other.

#include <numbers>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/math/kernels.h"
#include "feedmill/ops/ragged/broadcast.h"
#include "feedmill/ops/random/permutation.h"

namespace feedmill {
namespace {

constexpr int64_t kDrawWork = 4;

/// Calls `draw(row, place in the row, values)` to write the frame's leaves, a piece at a time.
template <class T, class Draw>
Array drawn(const Frame& frame, const Draw& draw) {
  Array values = Array::allocate(dtype_of<T>(), frame.leaves());
  const Axis by_row = frame.merged(0, frame.rank());
  parallel_for(values.size(), saturating_multiply(values.size(), kDrawWork),
               [&](int64_t begin, int64_t end) {
                 by_row.for_each_share(begin, end, [&](int64_t row, int64_t first, int64_t last) {
                   draw(row, first - by_row.begin(row),
                        std::span(values.mutable_data<T>() + first, last - first));
                 });
               });
  return values;
}

/// In [0, 1), with that many random bits.
template <class T>
T fraction(uint64_t bits, int precision) {
  return static_cast<T>(static_cast<int64_t>(bits >> (64 - precision))) *
         (T{1} / static_cast<T>(int64_t{1} << precision));
}

ElementSpec draw_rule(const Op& op, Specs args, bool takes_integers) {
  const DType dtype = op.get<DType>("dtype");
  if (!is_floating(dtype) && !(takes_integers && is_integer(dtype))) {
    throw type_error("dtype must be a float{}, not {}", takes_integers ? " or an integer" : "",
                     name_of(dtype));
  }
  if (is_integer(dtype) && op.given(args, "maxval") == nullptr)
    throw argument_error("integers need a maxval");
  const std::optional<Shape> shape = shape_operand(op, args[0], "shape");
  for (size_t i = 1; i < args.size(); ++i) {
    const std::string& name = op.declaration().operand(i).name;
    expect_kind(args[i], Kind::dense, name);
    expect_dtype(args[i], dtype, name);
    if (is_integer(dtype)) expect_scalar(args[i], name);
    if (shape &&
        (args[i].rank() > shape->rank() ||
         !are_compatible(*broadcast_specs(Spec::dense(dtype, *shape), args[i]).shape, *shape))) {
      throw argument_error("{} must broadcast to {}, but is {}", name, describe(*shape),
                           to_string(args[i]));
    }
  }
  return Spec{Kind::dense, dtype, shape};
}

/// Replaces each value by `function(value, a, b)`, with the operands' values at its place.
template <class T, class Function>
Tree scaled(Tree tree, const Column& first, const Column& second, const Function& function) {
  const DType dtype = first.dtype();
  const bool are_constant =
      first.rank() + second.rank() == 0 && first.is_repeated() && second.is_repeated();
  const auto values_of = [&](const Column& operand) {
    return cast_values(
        are_constant ? operand.stored().values : broadcast_to(tree_of(operand), tree).values,
        dtype_of<T>());
  };
  const Array a = values_of(first);
  const Array b = values_of(second);
  parallel_for(tree.values.size(), [&](int64_t begin, int64_t end) {
    T* const values = tree.values.mutable_data<T>();
    if (are_constant) {
      std::transform(
          values + begin, values + end, values + begin,
          [&, x = *a.data<T>(), y = *b.data<T>()](T value) { return function(value, x, y); });
    } else {
      for (int64_t i = begin; i < end; ++i)
        values[i] = function(values[i], a.data<T>()[i], b.data<T>()[i]);
    }
  });
  tree.values = cast_values(std::move(tree.values), dtype);
  return tree;
}

template <class T>
Tree uniform_floats(const Call& call, const Frame& frame) {
  const DType dtype = call.result.leaf().dtype;
  const int precision = dtype == DType::bfloat16  ? 8
                        : dtype == DType::float16 ? 11
                                                  : std::numeric_limits<T>::digits;
  Array values = drawn<T>(frame, [&](int64_t row, int64_t place, std::span<T> out) {
    for (const RandomStream random = call.random[row]; T& value : out)
      value = fraction<T>(random.bits(place++), precision);
  });
  const Column* given = call.given("maxval");
  const Column maxval =
      given != nullptr
          ? *given
          : Column::repeated(Tensor(cast_values(Tensor::scalar(1).values(), dtype), {}), call.rows);
  return scaled<T>({frame, std::move(values)}, call.args[1], maxval, [](T value, T low, T high) {
    const T result = low + value * (high - low);
    return result == high ? low : result;  // Rounding may reach the open end.
  });
}

Tree uniform(const Call& call) {
  const Frame frame = frame_of_shapes(*call.integers("shape"));
  const DType dtype = call.result.leaf().dtype;
  if (is_floating(dtype))
    return dtype == DType::float64 ? uniform_floats<double>(call, frame)
                                   : uniform_floats<float>(call, frame);
  const DenseColumn low = *call.integers("minval");
  const DenseColumn high = *call.integers("maxval");
  return {frame,
          cast_values(drawn<int64_t>(
                          frame,
                          [&](int64_t row, int64_t place, std::span<int64_t> out) {
                            if (low.integer(row) >= high.integer(row))
                              throw argument_error("minval {} must be below maxval {}",
                                                   low.integer(row), high.integer(row));
                            const auto least = static_cast<uint64_t>(low.integer(row));
                            const uint64_t choices = high.integer(row) - least;
                            for (const RandomStream random = call.random[row]; int64_t& value : out)
                              value = static_cast<int64_t>(least + random.below(choices, place++));
                          }),
                      dtype)};
}

/// Box and Muller's transform.
template <class T>
Tree normal_floats(const Call& call) {
  const Frame frame = frame_of_shapes(*call.integers("shape"));
  const UnaryLoop log = unary_loop(Transcendental::log, dtype_of<T>()).run;
  const UnaryLoop cos = unary_loop(Transcendental::cos, dtype_of<T>()).run;
  Array values = drawn<T>(frame, [&](int64_t row, int64_t place, std::span<T> all) {
    constexpr int kPrecision = std::numeric_limits<T>::digits;
    const RandomStream random = call.random[row];
    std::array<T, 512> angles;
    for (int64_t count = 0; !all.empty(); all = all.subspan(count)) {
      count = std::min(std::ssize(all), std::ssize(angles));
      for (int64_t i = 0; i < count; ++i, ++place) {
        const uint64_t bits = random.bits(2 * place);
        all[i] = 1 - fraction<T>(bits, kPrecision);
        angles[i] =
            std::numbers::pi_v<T> * 2 *
            fraction<T>(sizeof(T) == 4 ? bits << 32 : random.bits(2 * place + 1), kPrecision);
      }
      log(all.data(), all.data(), count);
      cos(angles.data(), angles.data(), count);
      for (int64_t i = 0; i < count; ++i) all[i] = std::sqrt(-2 * all[i]) * angles[i];
    }
  });
  return scaled<T>({frame, std::move(values)}, call.args[1], call.args[2],
                   [](T value, T mean, T stddev) { return mean + value * stddev; });
}

ElementSpec shuffle_rule(const Op& /*op*/, Specs args) {
  expect_not_sparse(args[0], "value");
  expect_min_rank(args[0], 1, "value");
  return args[0];
}

Tree shuffle(const Call& call) {
  const Tree tree = tree_of(call.args[0]);
  const Axis& items = tree.axes[0];
  const Array order =
      drawn<int64_t>(tree.outer(1), [&](int64_t row, int64_t place, std::span<int64_t> out) {
        for (int64_t& position : out) position = place++;
        Permutation(items.count(row), call.random[row]).apply(out);
        for (int64_t& position : out) position += items.begin(row);
      });
  return take_nodes(tree.outer(1), {tree, 1}, integers_of(order));
}

[[gnu::constructor(kDefineOps)]] void define_random_draw_ops() {
  define_op(
      "random.uniform(shape: tensor[int64], minval: T = 0, maxval: T = None, dtype: dtype = "
      "'float32', seed: int = None)",
      "Numbers from `minval` up to `maxval`, which is 1 for floats by default.",
      [](const Op& op, Specs args) { return draw_rule(op, args, true); }, tree_kernel(uniform))
      .draws = Purpose::uniform;
  define_op(
      "random.normal(shape: tensor[int64], mean: T = 0, stddev: T = 1, dtype: dtype = 'float32', "
      "seed: int = None)",
      "Normally distributed floats.",
      [](const Op& op, Specs args) { return draw_rule(op, args, false); },
      tree_kernel([](const Call& call) {
        return call.result.leaf().dtype == DType::float64 ? normal_floats<double>(call)
                                                          : normal_floats<float>(call);
      }))
      .draws = Purpose::normal;
  define_op("random.shuffle(value, seed: int = None)",
            "The items along the first axis, in a random order.", shuffle_rule,
            tree_kernel(shuffle))
      .draws = Purpose::shuffle_value;
}

}  // namespace
}  // namespace feedmill
