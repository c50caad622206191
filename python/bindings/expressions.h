#pragma once

#include "arrays.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/expr.h"

// Between Python objects and expressions.

namespace feedmill::python {

/// An expression, a constant, or tuples and dicts of them.
Expr to_expr(nb::handle object);
nb::object from_expr(const Expr& expr);
/// Tuples and dicts of expressions come back as such.
nb::object from_nested_expr(const Expr& expression);

/// `evaluate`, without the GIL.
nb::object run_now(const Expr& expression, const Element& input, const EvaluateOptions& options);

}  // namespace feedmill::python
