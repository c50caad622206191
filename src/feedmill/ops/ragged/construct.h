#pragma once

#include "feedmill/tensor/column.h"

namespace feedmill {

/// Cuts each row's first dimension as that row of `partition` says. `encoding` is "row_splits",
/// "row_lengths", "row_starts", "row_limits" or "value_rowids". Throws if they do not fit.
Column with_partition(Column values, std::string_view encoding, const DenseColumn& partition,
                      const DenseColumn* nrows = nullptr);

}  // namespace feedmill
