#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/options.h"

namespace feedmill {

/// Sets options for the whole pipeline. Where several give one option, the last counts.
Transform with_options(const Options& options);

}  // namespace feedmill
