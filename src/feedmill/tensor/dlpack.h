#pragma once

#include "feedmill/tensor/tensor.h"

struct DLManagedTensor;

namespace feedmill {

/// For LibTorch and others, which then call its deleter. They may write to the values, so those are
/// copied if anything else shares them: move the tensor in, and drop its element, to spare that.
DLManagedTensor* to_dlpack(Tensor tensor);

/// Takes a tensor on the CPU over, even if it throws. Row-major values are not copied, and must not
/// change while they are in use.
Tensor from_dlpack(DLManagedTensor* managed);

}  // namespace feedmill
