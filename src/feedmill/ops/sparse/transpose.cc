#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <vector>

#include "feedmill/ops/array/counting_sort.h"
#include "feedmill/ops/array/shapes.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/sparse/long_rows.h"
#include "feedmill/ops/sparse/order.h"

namespace feedmill {
namespace {

ElementSpec transpose_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::sparse, "sp_input");
  return Spec::sparse(args[0].dtype, permuted(*args[0].shape, permutation_of(op, args[0].rank())));
}

/// A matrix's entries from one on.
template <class Item>
struct MatrixEntries {
  int64_t* indices;
  Item* values;

  MatrixEntries(const Array& all_indices, const Array& all_values, int64_t first = 0)
      : indices(all_indices.items().data<int64_t>() + 2 * first),
        values(all_values.items().data<Item>() + first) {}
};

/// A counting sort by column of one band's entries.
template <class Item>
void transpose_band(const Band& band, MatrixEntries<Item> in, MatrixEntries<Item> out) {
  const int64_t base = band.first_column;
  std::vector<uint32_t> next(band.columns);
  for (uint32_t* const counts = next.data(); const Range range : band.entries) {
    for (int64_t entry = range.begin; entry < range.begin + range.count; ++entry)
      ++counts[in.indices[2 * entry + 1] - base];
  }
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0U);
  for (uint32_t* const places = next.data(); const Range range : band.entries) {
    for (int64_t entry = range.begin; entry < range.begin + range.count; ++entry) {
      const int64_t row = in.indices[2 * entry];
      const int64_t column = in.indices[2 * entry + 1];
      const int64_t place = places[column - base]++;
      out.indices[2 * place] = column;
      out.indices[2 * place + 1] = row;
      out.values[place] = in.values[entry];
    }
  }
}

/// Copies each entry to the next place of the band of `1 << shift` columns that it is in.
template <class Item>
void deal_to_bands(MatrixEntries<Item> in, int64_t count, int shift, int64_t* next,
                   MatrixEntries<Item> out) {
  for (int64_t entry = 0; entry < count; ++entry) {
    const int64_t place = next[in.indices[2 * entry + 1] >> shift]++;
    __builtin_prefetch(out.indices + 2 * place + 8, 1);
    __builtin_prefetch(out.values + place + 8, 1);
    std::memcpy(out.indices + 2 * place, in.indices + 2 * entry, 2 * sizeof(int64_t));
    out.values[place] = in.values[entry];
  }
}

/// For rows too short to search, the entries first go to their band's part of the result.
template <class Item>
void transpose_by_dealing(const SparseTensor& matrix, const Array& indices, const Array& values) {
  constexpr int64_t kEntriesInBand = 4096;
  constexpr int64_t kMostBands = 512;
  const int64_t count = matrix.entry_count();
  const int64_t columns = matrix.dense_shape()[1];
  const int shift = std::bit_width<uint64_t>(
      (columns - 1) / std::clamp<int64_t>(count / kEntriesInBand, 1, kMostBands));
  const int64_t bands = ((columns - 1) >> shift) + 1;
  const std::vector<int64_t> starts = counting_sort(
      count, bands,
      [=, in = matrix.index(0).data()](int64_t begin, int64_t end, int64_t* counts) {
        for (int64_t entry = begin; entry < end; ++entry) ++counts[in[2 * entry + 1] >> shift];
      },
      [&](int64_t begin, int64_t end, int64_t* next) {
        deal_to_bands<Item>({matrix.indices().values(), matrix.values().values(), begin},
                            end - begin, shift, next, {indices, values});
      });
  parallel_for(bands, count, [&](int64_t begin, int64_t end) {
    for (int64_t band = begin; band < end; ++band) {
      const Range all{0, 0, starts[band + 1] - starts[band]};
      transpose_band<Item>({band << shift, int64_t{1} << shift, {&all, 1}, starts[band]},
                           {indices.slice(2 * starts[band], 2 * all.count).copy(),
                            values.slice(starts[band], all.count).copy()},
                           {indices, values, starts[band]});
    }
  });
}

/// For a canonical matrix of plain values that has not many more columns than entries.
SparseTensor transposed_by_counting(const SparseTensor& matrix) {
  Array indices = Array::allocate(DType::int64, 2 * matrix.entry_count());
  Array values = Array::allocate(matrix.dtype(), matrix.entry_count());
  visit_word(item_size(values.dtype()), [&]<class Item>(Item) {
    if (!has_long_rows(matrix, band_count(matrix)))
      return transpose_by_dealing<Item>(matrix, indices, values);
    for_each_band(matrix, [&](const Band& band) {
      transpose_band<Item>(band, {matrix.indices().values(), matrix.values().values()},
                           {indices, values, band.entries_before});
    });
  });
  return sparse_of(std::move(indices), std::move(values), permuted(matrix.dense_shape(), {1, 0}));
}

Element transpose(const Op& op, Values args) {
  constexpr int64_t kFewestCounted = 512;
  const SparseTensor input = args[0].sparse();
  const Shape permutation = permutation_of(op, input.rank());
  const bool can_count =
      permutation == Shape{1, 0} && is_plain(input.dtype()) &&
      std::in_range<uint32_t>(input.entry_count()) &&
      input.entry_count() >= std::max(input.dense_shape()[1] / 4, kFewestCounted);
  return can_count && has_canonical_order(input) ? transposed_by_counting(input)
                                                 : sorted(input, permutation);
}

[[gnu::constructor(kDefineOps)]] void define_sparse_transpose_ops() {
  define_op("sparse.transpose(sp_input, perm: ints = None)",
            "Permutes the axes, or reverses them. The result is in row-major order.",
            transpose_rule, PerElement{transpose});
}

}  // namespace
}  // namespace feedmill
