#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Keeps at least `buffer_size` elements ready, if the memory budget allows. Every pipeline reads
/// ahead without this; with -1, the engine chooses how far.
Transform prefetch(int64_t buffer_size = -1);

}  // namespace feedmill
