#include "feedmill/ops/random/seed.h"

#include "feedmill/runtime/entropy.h"

namespace feedmill {

Seed Seed::given_or_drawn(std::optional<int64_t> given) {
  if (given) return {static_cast<uint64_t>(*given), false};
  return {fresh_entropy(), true};
}

}  // namespace feedmill
