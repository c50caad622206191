#pragma once

#include "arrays.h"

// From Python's integers to arguments and shapes.

namespace feedmill::python {

/// Any integer, but not a bool or a float. `name` is the argument's.
int64_t to_int(nb::handle object, std::string_view name);
std::optional<int64_t> to_optional_int(nb::handle object, std::string_view name);

/// A dimension, or a sequence of them, where None means kUnknown.
Shape to_shape(nb::handle object);

}  // namespace feedmill::python
