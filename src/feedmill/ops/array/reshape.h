#pragma once

#include "feedmill/ops/ragged/tree.h"

namespace feedmill {

/// With a new axis of size 1.
Spec expanded_spec(const Spec& spec, int64_t axis);
Tree expanded(Tree tree, int64_t axis);

}  // namespace feedmill
