#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/options.h"

// Transforms that change how a pipeline runs, and never its elements or its saved states.

namespace feedmill {

/// Keeps at least `buffer_size` elements ready, if the memory budget allows. Every pipeline reads
/// ahead without this; with -1, the engine chooses how far.
Transform prefetch(int64_t buffer_size = -1);

/// Sets options for the whole pipeline. Where several give one option, the last counts.
Transform with_options(const Options& options);

}  // namespace feedmill
