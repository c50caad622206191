#pragma once

#include "feedmill/ops/ragged/tree.h"

namespace feedmill {

/// A dense tree with its axes in another order.
Tree transposed(const Tree& tree, const Shape& permutation);

/// The permutation that moves one of `rank` axes to another place.
Shape moving_axis(int64_t rank, int64_t from, int64_t to);

}  // namespace feedmill
