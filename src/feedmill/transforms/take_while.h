#pragma once

#include "feedmill/transforms/row_function.h"

namespace feedmill {

/// The elements before the first for which the predicate is false.
Transform take_while(const RowFunction& predicate);

}  // namespace feedmill
