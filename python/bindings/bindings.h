#pragma once

#include "feedmill/engine/dataset.h"
#include "interpreter.h"

// The parts of feedmill._core. They only convert; _core.pyi lists what they define.

namespace feedmill::python {

void bind_ops(nb::module_& module);
void bind_op_function(nb::module_& module);
void bind_datasets(nb::module_& module);
void bind_transforms(nb::class_<Dataset>& dataset);
void bind_features(nb::module_& module);
void bind_remote(nb::module_& module);
void bind_files(nb::module_& module);
void bind_arrow(nb::module_& module);
void bind_iterator(nb::module_& module);

/// An argument that may be any object, None too.
using Any = nb::handle;

}  // namespace feedmill::python
