#include "feedmill/runtime/vector_targets.h"

#include <fmt/core.h>
#include <hwy/targets.h>

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace feedmill {
namespace {

/// Each target is one bit, and better ones have lower bits.
constexpr int64_t targets_better_than(int64_t target) { return target - 1; }

/// FEEDMILL_CPU lets a machine run the kernels of a lesser one.
[[gnu::constructor]] void heed_environment() {
  const char* given = std::getenv("FEEDMILL_CPU");
  const std::string_view cpu = given != nullptr ? given : "";
  if (cpu == "avx2") {
    hwy::DisableTargets(targets_better_than(HWY_AVX2));
  } else if (cpu == "portable") {
    hwy::DisableTargets(targets_better_than(HWY_EMU128));
  } else if (!cpu.empty()) {
    fmt::print(stderr, "Feedmill ignores FEEDMILL_CPU={}; it takes avx2 or portable\n", cpu);
  }
}

}  // namespace

bool has_vector_target() {
  static const bool has_one = (hwy::SupportedTargets() & targets_better_than(HWY_EMU128)) != 0;
  return has_one;
}

}  // namespace feedmill
