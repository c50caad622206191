#pragma once

#include "feedmill/tensor/element.h"
#include "interpreter.h"

namespace feedmill::python {

/// The whole of an object that has Arrow's PyCapsule interface.
Element arrow_element(nb::handle object);

}  // namespace feedmill::python
