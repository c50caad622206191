#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/dataset.h"
#include "feedmill/ops/random/hash.h"

namespace feedmill {

/// Gives element `i` the key `max(i - n, 0) + 3n * u`, for a buffer size `n` and a `u` in [0, 1)
/// drawn for `i`, and emits in key order. That mixes as well as a buffer of `n` does. Since keys
/// follow from positions, a state needs no elements: a restore reads the last 4n or so again.
CursorPtr streaming_shuffle(const Pass& pass, const Dataset& input, int64_t buffer_size,
                            const RandomStream& random);

}  // namespace feedmill
