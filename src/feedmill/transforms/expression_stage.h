#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/ops/expr.h"

namespace feedmill {

/// The operator, called `name` in messages, that maps `input` by an expression.
Dataset expression_stage(std::string name, const Dataset& input, const Expr& expression);

}  // namespace feedmill
