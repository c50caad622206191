#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/ops/expr.h"

namespace feedmill {

enum class Keep : uint8_t {
  result,
  result_for_next,   ///< The same, as a helper of the next operator.
  input_and_result,  ///< As a tuple of the two. Such a stage helps the operator after it.
};

/// The operator, called `name` in messages, that maps `input` by an expression.
Dataset expression_stage(std::string name, const Dataset& input, const Expr& expression,
                         Keep keep = Keep::result);

}  // namespace feedmill
