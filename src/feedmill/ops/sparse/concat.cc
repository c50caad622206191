#include <algorithm>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/merge.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

ElementSpec sparse_concat_rule(const Op& op, Specs args) {
  const int64_t axis = axis_of(op, args[0].rank());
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
      shape[i] = i == axis            ? add_sizes(shape[i], size)
                 : unknown && expands ? kUnknown
                                      : std::max(shape[i], size);
    }
  }
  return Spec::sparse(args[0].dtype, shape);
}

/// A canonical input's entries, cut into runs that share their index outside the axis.
struct ConcatInput {
  Axis runs;
  Entries outer;  // That index of each run.
  Array memory;
  int64_t next = 0;

  ConcatInput(const SparseTensor& tensor, int64_t axis) {
    const Entries entries = entries_of(tensor.indices());
    if (axis == 1) {
      runs = order_of(tensor).runs->entries;
      memory = order_of(tensor).runs->rows;
    } else {
      runs = axis == 0 ? Axis::uniform(1, entries.count) : runs_of(entries, axis);
      memory = Array::allocate(DType::int64, runs.parents() * axis);
      for (int64_t run = 0; run < runs.parents(); ++run)
        std::copy_n(entries.index(runs.begin(run)).data(), axis,
                    memory.mutable_data<int64_t>() + run * axis);
    }
    outer = {memory.data<int64_t>(), runs.parents(), axis};
  }

  bool is_done() const { return next == outer.count; }
};

/// For each index outside the axis, in order, each input's run with it follows in turn.
std::span<const Range> interleave(std::span<ConcatInput> inputs, Range* ranges) {
  for (size_t count = 0;;) {
    std::optional<Dims> least;
    for (const ConcatInput& input : inputs) {
      if (!input.is_done() && (!least || compare(input.outer.index(input.next), *least) < 0))
        least = input.outer.index(input.next);
    }
    if (!least) return {ranges, count};
    for (ConcatInput& input : inputs) {
      if (input.is_done() || compare(input.outer.index(input.next), *least) != 0) continue;
      Range& range = ranges[count++];
      range.source = &input - inputs.data();
      range.begin = input.runs.begin(input.next);
      range.count = input.runs.count(input.next++);
    }
  }
}

/// Short runs cost a mispredicted branch each, and a merge has none.
SparseTensor concat_by_merging(const SparseTensor& first, const ShiftedTensor& second,
                               const Shape& shape) {
  const Entries given = entries_of(second.tensor.indices());
  const Array shifted = shifted_indices(given, second.shift);
  const Merge merge(entries_of(first.indices()),
                    {shifted.data<int64_t>(), given.count, given.rank});
  return sparse_of(merge.indices(),
                   merge.either(first.values().values(), second.tensor.values().values()), shape);
}

Element concat_sparse(const Op& op, Values args) {
  constexpr int64_t kShortRun = 8;
  const Shape shape = *sparse_concat_rule(op, specs_of(args)).leaf().shape;
  const int64_t axis = axis_of(op, shape.rank());
  std::vector<ShiftedTensor> sources;
  std::vector<ConcatInput> inputs;
  int64_t runs = 0;
  int64_t entries = 0;
  for (Shape shift = Shape::filled(shape.rank(), 0); const Value& arg : args) {
    const SparseTensor& tensor = sources.emplace_back(canonical(arg.sparse()), shift).tensor;
    runs += inputs.emplace_back(tensor, axis).runs.parents();
    entries += tensor.entry_count();
    shift[axis] += tensor.dense_shape()[axis];
  }
  if (args.size() == 2 && is_plain(args[0].dtype()) && entries < kShortRun * runs)
    return concat_by_merging(sources[0].tensor, sources[1], shape);
  const Buffer memory = Buffer::allocate(runs, sizeof(Range));
  return join_entries(sources, interleave(inputs, memory.data<Range>()), shape);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_concat_ops() {
  define_op("sparse.concat(axis: int, sp_inputs: list[T], expand_nonconcat_dims: bool = False)",
            "Joins along `axis`, in row-major order. The other dimensions must agree, unless they "
            "may expand to the largest.",
            sparse_concat_rule, PerElement{concat_sparse});
}

}  // namespace
}  // namespace feedmill
