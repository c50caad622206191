#pragma once

#include "feedmill/engine/node.h"

namespace feedmill {

/// Completes an operator that has a name, an input and a signature. It gives the elements of the
/// dataset that `open`, which must be quick, makes of each of its input's: `cycle_length` take
/// turns with `block_length` elements each.
Dataset interleaving(Operator op, DatasetFunction open, int64_t cycle_length, int64_t block_length);

}  // namespace feedmill
