#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

/// Keeps the elements for which the predicate, a scalar bool, is true.
Transform filter(const Expr& predicate);
Transform filter(std::function<bool(const Element&)> predicate, CallOptions options = {});

}  // namespace feedmill
