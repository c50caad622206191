#pragma once

#include "elements.h"
#include "feedmill/serialization/features.h"

namespace feedmill::python {

/// From pairs of a name and a `_core.Feature`.
Features to_features(nb::handle pairs);
Defaults to_defaults(nb::handle mapping);

}  // namespace feedmill::python
