#pragma once

#include "feedmill/tensor/column.h"

namespace feedmill {

/// `stack_rows` for ragged rows, and for dense ones that are to become ragged.
Column stack_ragged(const Column& column, const Layout& groups);

/// `unstack_rows` for a ragged rank of at least 1. Shares the values.
Column unstack_ragged(const Column& column);

}  // namespace feedmill
