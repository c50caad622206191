#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The slices of a sparse tensor, each as the tuple (indices, values, dense_shape).
Dataset from_sparse_tensor_slices(const SparseTensor& sparse_tensor);

}  // namespace feedmill
