// The ops that pick some of a sparse tensor's entries, and keep their order.

#include <algorithm>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

/// Entries that lie in the box at `start`, as a tensor of the box's shape.
SparseTensor moved_to_origin(const SparseTensor& inside, const Shape& start, Shape shape) {
  Shape shift;
  for (const int64_t first : start) shift.push_back(-first);
  Array indices = shift == Shape::filled(shift.rank(), 0)
                      ? inside.indices().values()
                      : shifted_indices(entries_of(inside.indices()), shift);
  return sparse_of(std::move(indices), inside.values().values(), std::move(shape));
}

SparseTensor retained(const SparseTensor& input, const Mask& mask) {
  return sparse_of(mask.apply(input.indices().values(), input.rank()),
                   mask.apply(input.values().values()), input.dense_shape());
}

ElementSpec sparse_slice_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_index_vector(args[1], args[0].rank(), "start");
  expect_index_vector(args[2], args[0].rank(), "size");
  return Spec::sparse(args[0].dtype, Shape::filled(args[0].rank(), kUnknown));
}

/// Leaves out what lies before and after some rows, where a search finds that quicker than a scan.
SparseTensor near_rows(const SparseTensor& input, int64_t first_row, int64_t rows) {
  constexpr int64_t kWorthASearch = 4096;
  if (input.entry_count() < kWorthASearch || rows == input.dense_shape()[0] ||
      !order_of(input).is_canonical)
    return input;
  const Entries entries = entries_of(input.indices());
  const auto first_in = [&](int64_t row) {
    Shape index = Shape::filled(input.rank(), 0);
    index[0] = row;
    return first_not_before(entries, 0, index);
  };
  const int64_t first = first_in(first_row);
  const int64_t count = first_in(first_row + rows) - first;
  return sparse_of(input.indices().values().slice(first * input.rank(), count * input.rank()),
                   input.values().values().slice(first, count), input.dense_shape());
}

Element slice_sparse(const Op& op, Values args) {
  sparse_slice_rule(op, specs_of(args));
  SparseTensor input = args[0].sparse();
  const Shape start = shape_from(args[1]);
  Shape shape = shape_from(args[2]);
  for (int64_t axis = 0; axis < input.rank(); ++axis) {
    expect_at_least(start[axis], 0, "each start");
    expect_at_least(shape[axis], 0, "each size");
    shape[axis] = std::clamp<int64_t>(input.dense_shape()[axis] - start[axis], 0, shape[axis]);
  }
  if (input.rank() > 0) input = near_rows(input, start[0], shape[0]);
  const Entries entries = entries_of(input.indices());
  const Mask inside(with_constant_rank(entries.rank, [&](auto rank) {
    return tabulate(entries.count, [=, low = Dims(start), size = Dims(shape)](int64_t entry) {
      bool is_inside = true;
      for (int64_t axis = 0; axis < rank; ++axis)
        is_inside &= static_cast<uint64_t>(entries.indices[entry * rank + axis] - low[axis]) <
                     static_cast<uint64_t>(size[axis]);
      return is_inside;
    });
  }));
  return moved_to_origin(retained(input, inside), start, shape);
}

/// How `split` cuts a dimension: the first `longer` parts are one longer than `length`.
struct SplitCuts {
  int64_t parts;
  int64_t length;
  int64_t longer;

  SplitCuts(const Op& op, int64_t size) : parts(op.get<int64_t>("num_split")) {
    constexpr int64_t kMaxParts = 1 << 20;
    const int64_t most = size == kUnknown ? kMaxParts : std::min(size, kMaxParts);
    if (parts < 1 || parts > most)
      throw argument_error("num_split must be from 1 to {}, not {}", most, parts);
    length = size == kUnknown ? kUnknown : size / parts;
    longer = size == kUnknown ? 0 : size % parts;
  }

  int64_t size_of(int64_t part) const { return length + (part < longer ? 1 : 0); }
  int64_t start_of(int64_t part) const { return part * length + std::min(part, longer); }
  int64_t part_of(int64_t index) const {
    return index < start_of(longer) ? index / (length + 1) : (index - longer) / length;
  }
};

ElementSpec split_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), args[0].rank());
  const SplitCuts cuts(op, (*args[0].shape)[axis]);
  std::vector<ElementSpec> parts;
  for (Spec part = args[0]; std::ssize(parts) < cuts.parts; parts.emplace_back(part)) {
    (*part.shape)[axis] = cuts.size_of(std::ssize(parts));
  }
  return ElementSpec::tuple(std::move(parts));
}

Element split_sparse(const Op& op, Values args) {
  const SparseTensor input = args[0].sparse();
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), input.rank());
  const SplitCuts cuts(op, input.dense_shape()[axis]);
  const Entries entries = entries_of(input.indices());
  std::vector<ArrayBuilder> members;
  members.reserve(cuts.parts);
  for (int64_t part = 0; part < cuts.parts; ++part)
    members.emplace_back(DType::int64, entries.count * 9 / 8 / cuts.parts);
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    members[cuts.part_of(entries.index(entry)[axis])].append_int64(entry);
  }
  std::vector<Nest<Value>> parts;
  Shape start = Shape::filled(input.rank(), 0);
  Shape shape = input.dense_shape();
  for (int64_t part = 0; part < cuts.parts; ++part) {
    start[axis] = cuts.start_of(part);
    shape[axis] = cuts.size_of(part);
    parts.emplace_back(
        moved_to_origin(take_entries(input, integers_of(members[part].finish())), start, shape));
  }
  return Element::tuple(std::move(parts));
}

ElementSpec retain_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_kind(args[1], Kind::dense, "to_retain");
  expect_dtype(args[1], DType::boolean, "to_retain");
  expect_rank(args[1], 1, "to_retain");
  return args[0];
}

Element retain(const Op& /*op*/, Values args) {
  const SparseTensor input = args[0].sparse();
  const auto keep = args[1].dense().span<bool>();
  if (std::ssize(keep) != input.entry_count()) {
    throw data_error("to_retain has {} values for {} entries", keep.size(), input.entry_count());
  }
  return retained(input, Mask(args[1].dense().values()));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_select_ops() {
  define_op("sparse.slice(sp_input, start: tensor[int64], size: tensor[int64])",
            "The entries in a box, which ends where the tensor does.", sparse_slice_rule,
            PerElement{slice_sparse});
  define_op("sparse.split(sp_input, num_split: int, axis: int)",
            "A tuple of parts along `axis`; the first ones are one longer if it does not divide.",
            split_rule, PerElement{split_sparse})
      .result_count = [](const Op& op) { return SplitCuts(op, kUnknown).parts; };
  define_op("sparse.retain(sp_input, to_retain: tensor[bool])",
            "The entries for which a vector of bools is true.", retain_rule, PerElement{retain});
}

}  // namespace
}  // namespace feedmill
