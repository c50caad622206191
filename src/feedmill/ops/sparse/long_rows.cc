#include "feedmill/ops/sparse/long_rows.h"

#include <algorithm>

#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// Among a row's entries from `low` up to `end`, the first from that column on.
int64_t first_from_column(const int64_t* indices, int64_t low, int64_t end, int64_t column) {
  if (low == end) return end;
  for (int64_t size = end - low; size > 1; size -= size / 2)
    low += (indices[2 * (low + size / 2) + 1] < column ? 1 : 0) * (size / 2);
  return low + (indices[2 * low + 1] < column ? 1 : 0);
}

/// Moves each row's range on to the entries that follow it before column `end`.
void advance_to_column(const SparseTensor& matrix, int64_t end, std::span<Range> ranges) {
  const Axis& rows = order_of(matrix).runs->entries;
  for (int64_t row = 0; Range& range : ranges) {
    range.begin += range.count;
    range.count = first_from_column(matrix.index(0).data(), range.begin, rows.begin(++row), end) -
                  range.begin;
  }
}

std::vector<Range> entries_before_column(const SparseTensor& matrix, int64_t end) {
  const Axis& rows = order_of(matrix).runs->entries;
  std::vector<Range> ranges(rows.parents());
  for (int64_t row = 0; row < rows.parents(); ++row) ranges[row].begin = rows.begin(row);
  advance_to_column(matrix, end, ranges);
  return ranges;
}

}  // namespace

bool has_long_rows(const SparseTensor& tensor, int64_t searches) {
  constexpr int64_t kEntriesForASearch = 32;
  constexpr int64_t kFewestEntries = 1024;
  return tensor.rank() == 2 && tensor.entry_count() >= kFewestEntries &&
         has_canonical_order(tensor) &&
         tensor.entry_count() / order_of(tensor).runs->rows.size() / kEntriesForASearch >= searches;
}

std::vector<Range> entries_in_columns(const SparseTensor& matrix, int64_t begin, int64_t end) {
  std::vector<Range> ranges = entries_before_column(matrix, begin);
  advance_to_column(matrix, end, ranges);
  return ranges;
}

int64_t band_count(const SparseTensor& tensor) {
  constexpr int64_t kNarrowest = 256;
  constexpr int64_t kWidest = 16384;
  constexpr int64_t kUsualCount = 16;
  const int64_t columns = tensor.rank() == 2 ? tensor.dense_shape()[1] : 0;
  return std::max(std::min(divide_rounding_up(columns, kNarrowest), kUsualCount),
                  divide_rounding_up(columns, kWidest));
}

void for_each_band(const SparseTensor& matrix, const std::function<void(const Band&)>& visit) {
  const int64_t bands = band_count(matrix);
  const auto first_of = [&](int64_t band) {
    return part_begin(band, bands, matrix.dense_shape()[1]);
  };
  parallel_for(bands, 4 * matrix.entry_count(), [&](int64_t begin, int64_t end) {
    std::vector<Range> ranges = entries_before_column(matrix, first_of(begin));
    for (int64_t band = begin, before = 0; band < end; ++band) {
      for (const Range& range : ranges) before += range.count;
      advance_to_column(matrix, first_of(band + 1), ranges);
      visit({first_of(band), first_of(band + 1) - first_of(band), ranges, before});
    }
  });
}

}  // namespace feedmill
