#include <algorithm>
#include <vector>

#include "feedmill/ops/array/counting_sort.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

/// How `split` cuts a dimension: the first `longer` parts are one longer than `length`.
struct SplitCuts {
  static constexpr int64_t kMaxParts = 1 << 20;

  int64_t parts;
  int64_t length;
  int64_t longer;

  SplitCuts(const Op& op, int64_t size) : parts(op.get<int64_t>("num_split")) {
    const int64_t most = size == kUnknown ? kMaxParts : std::min(size, kMaxParts);
    if (parts < 1 || parts > most)
      throw argument_error("num_split must be from 1 to {}, not {}", most, parts);
    length = size == kUnknown ? kUnknown : size / parts;
    longer = size == kUnknown ? 0 : size % parts;
  }

  int64_t size_of(int64_t part) const { return length + (part < longer ? 1 : 0); }
  int64_t start_of(int64_t part) const { return part * length + std::min(part, longer); }
  int64_t part_of(int64_t index) const {
    const int64_t is_longer = index < start_of(longer) ? 1 : 0;  // A branch would be a guess.
    return (index - longer * (1 - is_longer)) / (length + is_longer);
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

/// Writes the entries' numbers, sorted by part. Returns where each part starts, and the last ends.
std::vector<int64_t> sort_by_part(const Entries& entries, int64_t axis, const SplitCuts& cuts,
                                  int64_t* numbers) {
  const Buffer memory = Buffer::allocate(entries.count, sizeof(uint32_t));
  auto* const parts = memory.data<uint32_t>();
  return counting_sort(
      entries.count, cuts.parts,
      [=](int64_t begin, int64_t end, int64_t* __restrict counts) {
        for (int64_t entry = begin; entry < end; ++entry)
          ++counts[parts[entry] = static_cast<uint32_t>(cuts.part_of(entries.index(entry)[axis]))];
      },
      [=](int64_t begin, int64_t end, int64_t* places) {
        for (int64_t entry = begin; entry < end; ++entry) numbers[places[parts[entry]]++] = entry;
      });
}

Element split_sparse(const Op& op, Values args) {
  const SparseTensor input = args[0].sparse();
  const int64_t axis = normalize_axis(op.get<int64_t>("axis"), input.rank());
  const SplitCuts cuts(op, input.dense_shape()[axis]);
  Array numbers = Array::allocate(DType::int64, input.entry_count());
  const std::vector<int64_t> starts =
      sort_by_part(entries_of(input.indices()), axis, cuts, numbers.mutable_data<int64_t>());
  std::vector<Nest<Value>> parts;
  Shape shift = Shape::filled(input.rank(), 0);
  Shape shape = input.dense_shape();
  for (int64_t part = 0; part < cuts.parts; ++part) {
    shift[axis] = -cuts.start_of(part);
    shape[axis] = cuts.size_of(part);
    parts.emplace_back(take_entries(
        input, integers_of(numbers).first(starts[part + 1]).subspan(starts[part]), shift, shape));
  }
  return Element::tuple(std::move(parts));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_split_ops() {
  define_op("sparse.split(sp_input, num_split: int, axis: int)",
            "A tuple of parts along `axis`; the first ones are one longer if it does not divide.",
            split_rule, PerElement{split_sparse})
      .result_count = [](const Op& op) { return SplitCuts(op, kUnknown).parts; };
}

}  // namespace
}  // namespace feedmill
