#pragma once

#include "feedmill/ops/ragged/tree.h"

namespace feedmill {

/// Each row's values as the entries of a sparse tensor that is just large enough.
Column sparse_from_tree(const Tree& tree, bool keeps_zeros);

}  // namespace feedmill
