#include <algorithm>
#include <vector>

#include "feedmill/ops/array/sort.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

ElementSpec bag_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "ids");
  expect_integers(args[0], "ids");
  expect_rank(args[0], 1, "ids");
  expect_at_least(op.get<int64_t>("size"), 0, "size");
  return Spec::sparse(DType::int64, {op.get<int64_t>("size")});
}

/// Appends each id that occurs, in order, and how often.
void count_ids(Dims ids, int64_t size, std::vector<uint64_t>& scratch, ArrayBuilder& indices,
               ArrayBuilder& counts) {
  const auto checked = [=](int64_t id) {
    if (id < 0 || id >= size) throw data_error("the id {} is outside [0, {})", id, size);
    return static_cast<uint64_t>(id);
  };
  const auto append = [&](auto id, auto count) {
    indices.append_int64(static_cast<int64_t>(id));
    counts.append_int64(static_cast<int64_t>(count));
  };
  if (size <= std::ssize(ids)) {
    scratch.assign(size, 0);
    for (const int64_t id : ids) ++scratch[checked(id)];
    for (int64_t id = 0; id < size; ++id) {
      if (scratch[id] > 0) append(id, scratch[id]);
    }
    return;
  }
  scratch.resize(ids.size());
  std::ranges::transform(ids, scratch.begin(), checked);
  sort_keys(scratch);
  for (auto id = scratch.begin(), next = id; id != scratch.end(); id = next) {
    next = std::find_if(id, scratch.end(), [&](uint64_t other) { return other != *id; });
    append(*id, next - id);
  }
}

Columns bag_kernel(const Call& call) {
  const int64_t size = call.op.get<int64_t>("size");
  const DenseColumn ids = *call.integers("ids");
  const int64_t expected = std::min(ids.values.size(), saturating_multiply(size, call.rows));
  ArrayBuilder indices(DType::int64, expected);
  ArrayBuilder counts(DType::int64, expected);
  std::vector<uint64_t> scratch;
  const Layout layout = layout_of_lengths(call.rows, [&](int64_t row) {
    const int64_t before = indices.size();
    count_ids(ids.integers(row), size, scratch, indices, counts);
    return indices.size() - before;
  });
  return Column::sparse({layout.with_inner_shape({1}), indices.finish()}, {layout, counts.finish()},
                        DenseColumn::repeated(Tensor::of<int64_t>({size}), call.rows));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_bag_of_ids_ops() {
  define_op("sparse.bag_of_ids(ids: tensor[int64], size: int)",
            "A bag of words: how often each id below `size` occurs in a vector, as an int64 sparse "
            "vector.",
            bag_rule, bag_kernel);
}

}  // namespace
}  // namespace feedmill
