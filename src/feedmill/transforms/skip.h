#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// All but the first `count` elements, or none for -1. Those are not computed where they need not
/// be. An error among them is reported if it may stand for many elements, as a file's does.
/// Refuses a reshuffled input, since `take` and `skip` would then overlap.
Transform skip(int64_t count);

}  // namespace feedmill
