#pragma once

#include "feedmill/transforms/row_function.h"

namespace feedmill {

/// Keeps the elements for which the predicate, a scalar bool, is true.
Transform filter(const RowFunction& predicate);

}  // namespace feedmill
