#pragma once

#include "arrays.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/expr.h"
#include "feedmill/tensor/element.h"

// Between Python objects and elements, specs and expressions.

namespace feedmill::python {

Value to_value(nb::handle object, Sharing sharing);
Element to_element(nb::handle object, Sharing sharing, const Structure* declared = nullptr);
nb::object from_element(const Element& element, Receiver receiver);

/// Nothing for None.
std::optional<ElementSpec> to_spec(nb::handle object);
nb::object from_spec(const ElementSpec& spec);

/// A dimension, or a sequence of them, where None means kUnknown.
Shape to_shape(nb::handle object);

bool is_expr(nb::handle object);
/// An expression, a constant, or tuples and dicts of them.
Expr to_expr(nb::handle object);
nb::object from_expr(const Expr& expr);
/// Tuples and dicts of expressions come back as such.
nb::object from_nested_expr(const Expr& expression);

/// `evaluate`, without the GIL.
nb::object run_now(const Expr& expression, const Element& input, const EvaluateOptions& options);

/// Any integer, but not a bool or a float. `name` is the argument's.
int64_t to_int(nb::handle object, std::string_view name);
std::optional<int64_t> to_optional_int(nb::handle object, std::string_view name);

}  // namespace feedmill::python
