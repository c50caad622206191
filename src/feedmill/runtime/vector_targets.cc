#include <fmt/core.h>
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace feedmill {
namespace {

/// FEEDMILL_CPU lets a machine run the kernels of a lesser one. Better targets have lower bits.
[[gnu::constructor]] void heed_environment() {
  const char* given = std::getenv("FEEDMILL_CPU");
  const std::string_view cpu = given != nullptr ? given : "";
  if (cpu == "avx2") {
    hwy::DisableTargets(HWY_AVX2 - 1);
  } else if (cpu == "portable") {
    hwy::DisableTargets(HWY_EMU128 - 1);
  } else if (!cpu.empty()) {
    fmt::print(stderr, "Feedmill ignores FEEDMILL_CPU={}; it takes avx2 or portable\n", cpu);
  }
}

}  // namespace
}  // namespace feedmill
