#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

/// `map` with a function that gets a tuple of the element and an int64 seed, which is the element's
/// own: it depends on `seed`, the epoch and the element's position.
Transform random_map(ElementFunction function, std::optional<int64_t> seed = {},
                     const CallOptions& options = {});

}  // namespace feedmill
