#include "feedmill/runtime/host_limits.h"

#include <oneapi/tbb/global_control.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

/// The `field`th number in a cgroup file; kNoLimit if it is absent, "max" or negative.
int64_t cgroup_number(const std::string& name, int field = 0) {
  std::ifstream file("/sys/fs/cgroup/" + name);
  int64_t number = 0;
  for (int i = 0; i <= field; ++i) file >> number;
  return file && number > 0 ? number : kNoLimit;
}

int64_t container_cpus() {
  const auto cpus = [](int64_t quota, int64_t period) {
    return quota == kNoLimit ? kNoLimit : divide_rounding_up(quota, period);
  };
  return std::min(
      cpus(cgroup_number("cpu.max"), cgroup_number("cpu.max", 1)),
      cpus(cgroup_number("cpu/cpu.cfs_quota_us"), cgroup_number("cpu/cpu.cfs_period_us")));
}

int64_t local_world_size() {
  const char* text = std::getenv("LOCAL_WORLD_SIZE");
  return text == nullptr ? 1 : std::max<int64_t>(std::strtoll(text, nullptr, 10), 1);
}

}  // namespace

int64_t host_memory_bytes() {
  static const int64_t bytes =
      std::min({sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), cgroup_number("memory.max"),
                cgroup_number("memory/memory.limit_in_bytes")});
  return bytes;
}

int default_thread_count() {
  static const int64_t quota = container_cpus();
  const auto allowed = static_cast<int64_t>(
      tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  return static_cast<int>(std::max<int64_t>(std::min(allowed, quota) / local_world_size(), 1));
}

int64_t default_memory_limit() { return host_memory_bytes() / local_world_size() / 8; }

}  // namespace feedmill
