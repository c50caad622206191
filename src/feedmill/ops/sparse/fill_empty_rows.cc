#include <algorithm>

#include "feedmill/ops/array/as_plain.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

ElementSpec fill_empty_rows_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  expect_min_rank(args[0], 1, "sp_input");
  expect_scalar(args[1], "default_value");
  std::vector<ElementSpec> results = {args[0],
                                      Spec::dense(DType::boolean, args[0].shape->before_axis(1))};
  if (op.get<bool>("return_reverse_index_map"))
    results.emplace_back(Spec::dense(DType::int64, {kUnknown}));
  return ElementSpec::tuple(std::move(results));
}

/// Where the entries of a tensor whose rows are in order go, and where those for its empty rows.
class FilledRows {
 public:
  FilledRows(const RowRuns& runs, int64_t rows) : runs_(runs), rows_(rows) {}

  int64_t size() const { return checked_add(runs_.entries.children(), rows_ - runs_.rows.size()); }

  /// Calls `empty(row, place, count)` for consecutive empty rows, and `given(entry, place, count)`
  /// for the entries of each other row, on several threads.
  template <class Empty, class Given>
  void for_each(const Empty& empty, const Given& given) const {
    const Dims used = integers_of(runs_.rows);
    parallel_for(rows_, size(), [&](int64_t row, int64_t end) {
      for (int64_t run = std::ranges::lower_bound(used, row) - used.begin(); row < end; ++run) {
        const int64_t entry = runs_.entries.begin(run);
        const int64_t next = run < std::ssize(used) ? std::min(used[run], end) : end;
        empty(row, entry + row - run, next - row);
        if (next < end) given(entry, entry + next - run, runs_.entries.count(run));
        row = next + 1;
      }
    });
  }

 private:
  const RowRuns& runs_;
  int64_t rows_;
};

SparseTensor filled_tensor(const SparseTensor& input, const FilledRows& rows,
                           const Array& default_value) {
  if (rows.size() == input.entry_count()) return input;
  Array indices = Array::allocate(DType::int64, checked_multiply(rows.size(), input.rank()));
  Array values = arranged_as_plain(
      input.values().values(), default_value, [&](const Array& own, const Array& fill) {
        Array all = Array::allocate(own.dtype(), rows.size());
        visit_word(item_size(all.dtype()), [&]<class Item>(Item) {
          const int64_t rank = input.rank();
          int64_t* const out_indices = indices.mutable_data<int64_t>();
          Item* const out = all.mutable_data<Item>();
          rows.for_each(
              [=, item = *fill.data<Item>()](int64_t row, int64_t place, int64_t count) {
                if (count == 0) return;
                std::fill_n(out_indices + place * rank, count * rank, 0);
                for (int64_t i = 0; i < count; ++i)
                  out_indices[(place + i) * rank] = row + i, out[place + i] = item;
              },
              [&](int64_t entry, int64_t place, int64_t count) {
                std::copy_n(input.index(entry).data(), count * rank, out_indices + place * rank);
                std::copy_n(own.data<Item>() + entry, count, out + place);
              });
        });
        return all;
      });
  return sparse_of(std::move(indices), std::move(values), input.dense_shape());
}

Element fill(const Op& op, Values args) {
  SparseTensor input = args[0].sparse();
  const Shape shape = input.dense_shape();
  if (shape[0] > 0 && std::ranges::contains(shape, 0)) {
    throw data_error("the rows of the shape {} have no place for an entry", to_string(shape));
  }
  std::optional<Array> order;
  if (!order_of(input).runs) {
    order = sort_entries(entries_of(input.indices()), {0}).order;
    input = take_entries(input, integers_of(*order));
  }
  const RowRuns& runs = *order_of(input).runs;
  Array is_empty = tabulate(shape[0], [](int64_t) { return true; });
  for (const int64_t row : integers_of(runs.rows)) is_empty.mutable_data<bool>()[row] = false;
  const FilledRows rows(runs, shape[0]);
  std::vector<Nest<Value>> results = {filled_tensor(input, rows, args[1].dense().values()),
                                      Tensor(is_empty, {shape[0]})};
  if (op.get<bool>("return_reverse_index_map")) {
    Array places = Array::allocate(DType::int64, input.entry_count());
    rows.for_each([](int64_t, int64_t, int64_t) {},
                  [&](int64_t entry, int64_t place, int64_t count) {
                    for (int64_t i = entry; i < entry + count; ++i)
                      places.mutable_data<int64_t>()[order ? integers_of(*order)[i] : i] = place++;
                  });
    results.emplace_back(Tensor(places, {places.size()}));
  }
  return Element::tuple(std::move(results));
}

[[gnu::constructor(kDefineOps)]] void define_sparse_fill_empty_rows_ops() {
  define_op(
      "sparse.fill_empty_rows(sp_input: T, default_value: T, return_reverse_index_map: bool = "
      "False)",
      "Gives each row without entries one, at its start. The result is a tuple: the tensor, a bool "
      "for each row that was empty and, on request, the place in the result of each entry of the "
      "input.",
      fill_empty_rows_rule, PerElement{fill})
      .result_count = [](const Op& op) { return op.get<bool>("return_reverse_index_map") ? 3 : 2; };
}

}  // namespace
}  // namespace feedmill
