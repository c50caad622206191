#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

/// Sets one field of each element, which must be a dict, from the whole element.
Transform assign(std::string field, const Expr& expression);
Transform assign(std::string field, ElementFunction function, const CallOptions& options = {});

}  // namespace feedmill
