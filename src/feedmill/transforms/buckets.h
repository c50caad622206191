#pragma once

#include "feedmill/transforms/collect.h"

namespace feedmill {

/// How many input rows a group may wait for its last by default, which bounds what a restore reads.
inline constexpr int64_t kDefaultMaxWait = 1'000'000;

/// Collecting for rows whose numbers are a key and the size of that key's groups. A group is
/// emitted, with its key as its tag, when it is full, when it has waited for `max_wait` rows, or at
/// the end, by rising key. A short one may be dropped instead. A failed row is emitted at once.
Collecting by_key(int64_t max_wait, bool drops_short);

}  // namespace feedmill
