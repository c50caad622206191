#pragma once

#include <functional>
#include <vector>

#include "feedmill/ops/sparse/entries.h"

// Where a canonical matrix has long rows, a search in each finds its entries in some columns.
namespace feedmill {

/// Whether it is such a matrix, and that many searches in each row are worth it.
bool has_long_rows(const SparseTensor& tensor, int64_t searches);

/// For each row that has entries, those from column `begin` up to `end`.
std::vector<Range> entries_in_columns(const SparseTensor& matrix, int64_t begin, int64_t end);

/// So few columns that a number for each stays in the cache.
struct Band {
  int64_t first_column;
  int64_t columns;
  std::span<const Range> entries;
  int64_t entries_before;  ///< In earlier bands.
};

int64_t band_count(const SparseTensor& tensor);
/// Visits bands that cover all columns, on several threads.
void for_each_band(const SparseTensor& matrix, const std::function<void(const Band&)>& visit);

}  // namespace feedmill
