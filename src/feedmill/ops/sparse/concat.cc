#include <algorithm>

#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/ragged/rearrange.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/parallel.h"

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

/// An input in row-major order, cut into runs that share their index outside the axis.
struct ConcatInput {
  SparseTensor tensor;
  Axis runs;
  Entries outer;  // That index of each run, at the start of the stored one.
  Array memory;
  int64_t shift;
  int64_t next = 0;

  ConcatInput(const SparseTensor& given, int64_t axis, int64_t shift)
      : tensor(canonical(given)), shift(shift) {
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

Element concat_sparse(const Op& op, Values args) {
  const Shape shape = *sparse_concat_rule(op, specs_of(args)).leaf().shape;
  const int64_t axis = axis_of(op, shape.rank());
  std::vector<ConcatInput> inputs;
  std::vector<Nodes> sources;
  inputs.reserve(args.size());
  int64_t runs = 0;
  for (int64_t shift = 0; const Value& arg : args) {
    const ConcatInput& input = inputs.emplace_back(arg.sparse(), axis, shift);
    sources.emplace_back(input.tensor.values().values());
    shift += input.tensor.dense_shape()[axis];
    runs += input.runs.parents();
  }
  const Buffer memory = Buffer::allocate(runs, sizeof(Range));
  const std::span ranges = interleave(inputs, memory.data<Range>());
  const Axis shares = Axis::ragged(runs, [&](int64_t i) { return ranges[i].count; });
  Array indices = Array::allocate(DType::int64, shares.children() * shape.rank());
  parallel_for(shares.children(), [&](int64_t begin, int64_t end) {
    with_constant_rank(shape.rank(), [&](auto rank) {
      shares.for_each_share(begin, end, [&](int64_t run, int64_t first, int64_t last) {
        const ConcatInput& input = inputs[ranges[run].source];
        const int64_t* in =
            input.tensor.index(ranges[run].begin + first - shares.begin(run)).data();
        int64_t* out = indices.mutable_data<int64_t>() + first * rank;
        for (const int64_t shift = input.shift, shifted = axis; first < last; ++first) {
          for (int64_t i = 0; i < rank; ++i) *out++ = *in++ + (i == shifted ? shift : 0);
        }
      });
    });
  });
  Tree values = rearrange({shares.children()}, shares, sources,
                          [&](int64_t begin, int64_t end, Picker& picker) {
                            for (const Range& range : ranges.subspan(begin, end - begin))
                              picker.add(range.source, range.begin, range.count);
                          });
  return sparse_of(std::move(indices), std::move(values.values), shape);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_concat_ops() {
  define_op("sparse.concat(axis: int, sp_inputs: list[T], expand_nonconcat_dims: bool = False)",
            "Joins along `axis`, in row-major order. The other dimensions must agree, unless they "
            "may expand to the largest.",
            sparse_concat_rule, PerElement{concat_sparse});
}

}  // namespace
}  // namespace feedmill
