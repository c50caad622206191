#pragma once

#include "feedmill/ops/expr.h"

// Expressions outside a pipeline.

namespace feedmill {

struct EvaluateOptions {
  /// Decides all random draws. Without it, ops that have no seed draw anew in each call.
  std::optional<int64_t> seed = {};
};

/// Runs an expression on one element. Large values are shared out among threads.
Element evaluate(const Expr& expression, const Element& input = {},
                 const EvaluateOptions& options = {});

/// The expression with `input` in place of the element.
Expr compose(const Expr& expression, const Expr& input);

/// The parts of the element that an expression reads.
struct DependentInputs {
  bool whole_element = false;            ///< It uses the element as it is, and so all its parts.
  std::vector<std::string> fields = {};  ///< Sorted.
  std::vector<int64_t> items = {};       ///< Sorted.
};
DependentInputs dependent_inputs(const Expr& expression);

}  // namespace feedmill
