#include <algorithm>
#include <numeric>

#include "feedmill/ops/array/mask.h"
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

/// The entries of a tensor whose rows are in order, cut before each empty row: piece `i` is the
/// entry for empty row `i - 1`, if `i > 0`, and then the entries up to the next.
struct Pieces {
  Pieces(const RowRuns& runs, const Array& is_empty) : empty_rows(Mask(is_empty).places()) {
    const int64_t empty = empty_rows.size();
    own = Axis::ragged(tabulate(empty + 2, [&](int64_t i) {
      return i == 0      ? 0
             : i > empty ? runs.entries.children()
                         : runs.entries.begin(integers_of(empty_rows)[i - 1] - (i - 1));
    }));
    filled = Axis::ragged(empty + 1, [&](int64_t i) { return own.count(i) + (i > 0 ? 1 : 0); });
  }

  /// `fillers` has a node for each empty row or, if `step` is 0, one for all.
  Array join(const Nodes& given, const Nodes& fillers, int64_t step) const {
    return rearrange({filled.children()}, filled, std::array{given, fillers},
                     [&](int64_t begin, int64_t end, Picker& picker) {
                       for (int64_t i = begin; i < end; ++i) {
                         if (i > 0) picker.add(1, (i - 1) * step);
                         picker.add(0, own.begin(i), own.count(i));
                       }
                     })
        .values;
  }

  Array empty_rows;
  Axis own;
  Axis filled;
};

SparseTensor filled_tensor(const SparseTensor& input, const Pieces& pieces,
                           const Array& default_value) {
  const int64_t rank = input.rank();
  const int64_t empty = pieces.empty_rows.size();
  if (empty == 0) return input;
  const Tree own{{input.entry_count(), {Axis::uniform(input.entry_count(), rank)}},
                 input.indices().values()};
  const Tree added{{empty, {Axis::uniform(empty, rank)}}, tabulate(empty * rank, [&](int64_t i) {
                     return i % rank == 0 ? integers_of(pieces.empty_rows)[i / rank] : 0;
                   })};
  return sparse_of(pieces.join({own, 0}, {added, 0}, 1),
                   pieces.join(input.values().values(), default_value, 0), input.dense_shape());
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
  const Pieces pieces(runs, is_empty);
  std::vector<Nest<Value>> results = {filled_tensor(input, pieces, args[1].dense().values()),
                                      Tensor(is_empty, {shape[0]})};
  if (op.get<bool>("return_reverse_index_map")) {
    Array places = Array::allocate(DType::int64, input.entry_count());
    pieces.own.for_each_share(0, places.size(), [&](int64_t piece, int64_t first, int64_t last) {
      for (int64_t i = first; i < last; ++i)
        places.mutable_data<int64_t>()[order ? integers_of(*order)[i] : i] = i + piece;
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
