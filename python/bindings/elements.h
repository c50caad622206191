#pragma once

#include "arrays.h"
#include "feedmill/tensor/element.h"

// Between Python objects and elements and specs.

namespace feedmill::python {

Value to_value(nb::handle object, Sharing sharing);
Element to_element(nb::handle object, Sharing sharing, const Structure* declared = nullptr);
nb::object from_element(const Element& element, Receiver receiver);

/// Nothing for None.
std::optional<ElementSpec> to_spec(nb::handle object);
nb::object from_spec(const ElementSpec& spec);

bool is_expr(nb::handle object);
}  // namespace feedmill::python
