#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Every `num_shards`th element, from `index` on. The others of an indexable input are not
/// computed. Refuses an input whose order is unseeded.
Transform shard(int64_t num_shards, int64_t index);

}  // namespace feedmill
