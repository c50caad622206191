#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

ElementSpec rule(const Op& op, std::span<const Spec> args) {
  if (args.empty()) throw argument_error("sp_inputs is empty");
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), args[0].rank());
  const bool expands = op.get<bool>("expand_nonconcat_dims");
  Shape shape = *args[0].shape;
  shape[axis] = 0;
  for (const Spec& input : args) {
    expect_kind(input, Kind::sparse, "each of sp_inputs");
    expect_rank(input, shape.rank(), "each of sp_inputs");
    for (int64_t i = 0; i < shape.rank(); ++i) {
      const int64_t size = (*input.shape)[i];
      const bool unknown = size == kUnknown || shape[i] == kUnknown;
      if (i != axis && !expands && !unknown && size != shape[i]) {
        throw argument_error(
            "the shapes {} and {} differ along axis {}, and expand_nonconcat_dims is off",
            describe(*args[0].shape), describe(*input.shape), i);
      }
      if (unknown && (i == axis || expands)) {
        shape[i] = kUnknown;
      } else {
        shape[i] = i == axis ? checked_add(shape[i], size) : std::max(shape[i], size);
      }
    }
  }
  return Spec::sparse(args[0].dtype, shape);
}

/// An input in row-major order, and how far it has been copied.
struct Input {
  SparseTensor tensor;
  Entries entries;
  int64_t shift;
  int64_t next = 0;

  bool is_done() const { return next == entries.count; }
  Dims outer_index(int64_t axis) const { return entries.index(next).first(axis); }
};

Element concat(const Op& op, std::span<const Value> args) {
  const Shape shape = *rule(op, specs_of(args)).leaf().shape;
  const int64_t rank = shape.rank();
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), rank);
  std::vector<Input> inputs;
  int64_t total = 0;
  for (int64_t shift = 0; const Value& arg : args) {
    const SparseTensor tensor = canonical(arg.sparse());
    inputs.push_back({tensor, entries_of(tensor.indices()),
                      std::exchange(shift, shift + tensor.dense_shape()[axis])});
    total += tensor.entry_count();
  }
  ArrayBuilder indices(DType::int64, total * rank);
  ArrayBuilder values(args[0].dtype(), total);
  // For each index outside the axis, in order, each input's run of entries with it follows in turn.
  while (values.size() < total) {
    std::optional<Dims> least;
    for (const Input& input : inputs) {
      if (!input.is_done() && (!least || compare(input.outer_index(axis), *least) < 0))
        least = input.outer_index(axis);
    }
    for (Input& input : inputs) {
      const int64_t first = input.next;
      while (!input.is_done() && compare(input.outer_index(axis), *least) == 0) ++input.next;
      const int64_t count = input.next - first;
      values.append(input.tensor.values().values(), first, count);
      auto* out = indices.extend<int64_t>(count * rank);
      std::copy_n(input.entries.indices + first * rank, count * rank, out);
      for (int64_t i = 0; i < count; ++i) out[i * rank + axis] += input.shift;
    }
  }
  return sparse_of(indices.finish(), values.finish(), shape);
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"sparse.concat", rule, per_element(concat), {}, /*same_dtypes=*/true});
}

}  // namespace
}  // namespace feedmill
