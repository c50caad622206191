#include "feedmill/ops/random/seed.h"

#include <random>

namespace feedmill {

Seed Seed::given_or_drawn(std::optional<int64_t> given) {
  if (given) return {static_cast<uint64_t>(*given), false};
  thread_local std::random_device entropy("getentropy");  // The default takes 25 us in some guests.

  return {std::uniform_int_distribution<uint64_t>()(entropy), true};
}

}  // namespace feedmill
