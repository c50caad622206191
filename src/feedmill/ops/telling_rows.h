#pragma once

#include <span>
#include <vector>

#include "feedmill/tensor/column.h"

namespace feedmill {

/// A shape rule sees only the sizes that a block's rows share. These are the few rows on which it
/// must run too, so that a row which fails alone fails in any block: those with the least and the
/// most of a size, and empty ones, whose inner sizes no kernel meets. Kernels compare the sizes of
/// operands that hold values, and read the shapes of sparse rows themselves.
std::vector<int64_t> telling_rows(std::span<const Column> operands);

}  // namespace feedmill
