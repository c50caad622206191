#pragma once

#include "feedmill/engine/dataset.h"

// Sources over values in memory, which they share and never change.

namespace feedmill {

/// One element.
Dataset from_tensors(const Element& tensors);

/// The slices along the first dimension, which all components must have of one size. A sparse
/// tensor's entries may be in any order, and keep it within each slice.
Dataset from_tensor_slices(const Element& tensors);

/// The slices of a sparse tensor, each as the tuple (indices, values, dense_shape).
Dataset from_sparse_tensor_slices(const SparseTensor& sparse_tensor);

}  // namespace feedmill
