#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// One element. It shares the memory of `tensors`, and never changes it.
Dataset from_tensors(const Element& tensors);

}  // namespace feedmill
