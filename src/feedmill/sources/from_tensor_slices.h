#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The slices along the first dimension, which all components must have of one size. A sparse
/// tensor's entries may be in any order, and keep it within each slice.
Dataset from_tensor_slices(const Element& tensors);

}  // namespace feedmill
