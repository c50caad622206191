#include <algorithm>

#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/entries.h"

namespace feedmill {
namespace {

ElementSpec rule(const Op& op, std::span<const Spec> args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_min_rank(args[0], 1, "sp_input");
  expect_scalar(args[1], "default_value");
  std::vector<ElementSpec> results = {args[0],
                                      Spec::dense(DType::boolean, args[0].shape->before_axis(1))};
  if (op.get<bool>("return_reverse_index_map"))
    results.emplace_back(Spec::dense(DType::int64, {kUnknown}));
  return ElementSpec::tuple(std::move(results));
}

Element fill(const Op& op, std::span<const Value> args) {
  const SparseTensor input = args[0].sparse();
  const Shape& shape = input.dense_shape();
  const int64_t rows = shape[0];
  if (rows > 0 && std::find(shape.begin(), shape.end(), 0) != shape.end()) {
    throw data_error("the rows of the shape {} have no place for an entry", to_string(shape));
  }
  const Entries entries = entries_of(input.indices());
  Array row_places = Array::allocate(DType::int64, rows);  // Counts, then each row's next place.
  const std::span next(row_places.mutable_data<int64_t>(), rows);
  std::fill(next.begin(), next.end(), 0);
  for (int64_t entry = 0; entry < entries.count; ++entry) ++next[entries.index(entry)[0]];
  Array is_empty = Array::allocate(DType::boolean, rows);
  int64_t total = 0;
  for (int64_t row = 0; row < rows; ++row) {
    is_empty.mutable_data<bool>()[row] = next[row] == 0;
    total += std::max<int64_t>(std::exchange(next[row], total), 1);
  }

  Array reverse = Array::allocate(DType::int64, entries.count);
  Array sources = Array::allocate(DType::int64, total);
  std::fill_n(sources.mutable_data<int64_t>(), total, kNowhere);
  for (int64_t entry = 0; entry < entries.count; ++entry) {
    const int64_t place = reverse.mutable_data<int64_t>()[entry] = next[entries.index(entry)[0]]++;
    sources.mutable_data<int64_t>()[place] = entry;
  }
  Array indices = take(input.indices().values(), integers_of(sources), entries.rank);
  for (int64_t row = 0; row < rows; ++row) {
    if (!is_empty.data<bool>()[row]) continue;
    indices.mutable_data<int64_t>()[next[row] * entries.rank] = row;
    sources.mutable_data<int64_t>()[next[row]] = entries.count;
  }
  ArrayBuilder candidates(input.dtype(), entries.count + 1);
  candidates.append(input.values().values());
  candidates.append(args[1].dense().values());

  std::vector<Nest<Value>> results = {
      sparse_of(std::move(indices), take(candidates.finish(), integers_of(sources)), shape),
      Tensor(is_empty, {rows})};
  if (op.get<bool>("return_reverse_index_map"))
    results.emplace_back(Tensor(reverse, {entries.count}));
  return Element::tuple(std::move(results));
}

[[gnu::constructor(kDefineOps)]] void define() {
  define_op({"sparse.fill_empty_rows", rule, per_element(fill), {}, /*same_dtypes=*/true});
}

}  // namespace
}  // namespace feedmill
