#include "feedmill/ops/sparse/order.h"

#include <algorithm>
#include <atomic>
#include <vector>

#include "feedmill/ops/array/mask.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/tabulate.h"
#include "feedmill/ops/sparse/index_kernels.h"

namespace feedmill {
namespace {

/// Below this many entries, reading the indices costs less than keeping what they say.
constexpr int64_t kWorthAMemo = 1024;

/// Whether `holds(some)` for all the entries, a few at a time. Neighbours meet in one call.
template <class Holds>
bool holds_for_all(const Entries& entries, const Holds& holds) {
  constexpr int64_t kAtOnce = 2048;
  std::atomic<bool> all = true;
  parallel_for(entries.count, [&](int64_t begin, int64_t end) {
    for (; begin < end && all; begin += kAtOnce) {
      if (!holds(entries.slice(std::max<int64_t>(begin - 1, 0), std::min(begin + kAtOnce, end))))
        all = false;
    }
  });
  return all;
}

bool rows_never_decrease(const Entries& entries) {
  for (int64_t entry = 1; entry < entries.count; ++entry) {
    if (entries.index(entry - 1)[0] > entries.index(entry)[0]) return false;
  }
  return true;
}

}  // namespace

bool is_canonical(const Entries& entries) {
  return holds_for_all(entries, index_loops(entries.rank).rises);
}

Axis runs_of(const Entries& entries, int64_t axes) {
  return Axis::ragged(Mask(tabulate(entries.count + 1, [=](int64_t entry) {
                        if (entry == 0 || entry == entries.count) return true;
                        const int64_t* index = entries.indices + entry * entries.rank;
                        if (axes == 1) return index[0] != index[-entries.rank];
                        int64_t changes = 0;
                        for (int64_t axis = 0; axis < axes; ++axis)
                          changes |= index[axis] ^ index[axis - entries.rank];
                        return changes != 0;
                      })).places());
}

const Order& order_of(const SparseTensor& tensor) {
  std::atomic<const Opaque*>& memo = tensor.memo()->known;
  if (const Opaque* known = memo) return static_cast<const Order&>(*known);
  const Entries entries = entries_of(tensor.indices());
  auto order = std::make_unique<Order>();
  order->is_canonical = is_canonical(entries);
  if (entries.rank > 0 && (order->is_canonical || holds_for_all(entries, rows_never_decrease))) {
    const Axis runs = runs_of(entries, 1);
    order->runs = {runs, tabulate(runs.parents(),
                                  [&](int64_t run) { return entries.index(runs.begin(run))[0]; })};
  }
  const Opaque* other = nullptr;
  return memo.compare_exchange_strong(other, order.get()) ? *order.release()
                                                          : static_cast<const Order&>(*other);
}

bool has_canonical_order(const SparseTensor& tensor) {
  return tensor.entry_count() < kWorthAMemo ? is_canonical(entries_of(tensor.indices()))
                                            : order_of(tensor).is_canonical;
}

void check_no_repeats(const Entries& entries, const Shape& prefix) {
  if (is_canonical(entries)) return;
  const SortedEntries sorted = sort_entries(entries);
  const Dims order = integers_of(sorted.order);
  for (size_t i = 1; sorted.has_repeats && i < order.size(); ++i) {
    if (compare(entries.index(order[i - 1]), entries.index(order[i])) != 0) continue;
    throw data_error("the index {} is repeated; sparse.coalesce sums repeated entries",
                     to_string(prefix + Shape(entries.index(order[i]))));
  }
}

void check_no_repeats(const SparseTensor& tensor) {
  if (!has_canonical_order(tensor)) check_no_repeats(entries_of(tensor.indices()));
}

SparseTensor sorted(const SparseTensor& tensor, const Shape& permutation) {
  SortedValues result = sort_values(tensor, permutation);
  if (result.has_repeats) check_no_repeats(entries_of(tensor.indices()));
  return sparse_of(std::move(result.indices), std::move(result.values),
                   permuted(tensor.dense_shape(), permutation));
}

SparseTensor canonical(const SparseTensor& tensor) {
  return has_canonical_order(tensor) ? tensor : sorted(tensor, first_axes(tensor.rank()));
}

Column canonical_rows(const Column& sparse) {
  const int64_t rows = sparse.is_repeated() ? 1 : sparse.rows();
  int64_t row = 0;
  while (row < rows && is_canonical(entries_of(sparse, row))) ++row;
  if (row == rows) return sparse;
  std::vector<Value> values;
  std::vector<const Value*> pointers;
  values.reserve(rows);
  for (row = 0; row < rows; ++row)
    pointers.push_back(&values.emplace_back(canonical(sparse.row(row).sparse())));
  return rows == 1 ? Column::repeated(values[0], sparse.rows()) : Column::of(pointers);
}

}  // namespace feedmill
