#include "feedmill/runtime/host_limits.h"

#include <oneapi/tbb/global_control.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

/// The `field`th number in a file; kNoLimit if it is absent, "max" or negative.
int64_t number_in(const std::filesystem::path& path, int field = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int i = 0; i <= field; ++i) file >> number;
  return file && number > 0 ? number : kNoLimit;
}

int64_t cpus_of(int64_t quota, int64_t period) {
  return quota == kNoLimit ? kNoLimit : divide_rounding_up(quota, period);
}

const Allowance& own_allowance() {
  static const Allowance allowance = cgroup_allowance("/proc/self/cgroup", "/sys/fs/cgroup");
  return allowance;
}

/// A forked child keeps its parent's answer, since oneTBB's locks may be held for ever there.
int64_t threads_that_tbb_allows() {
  static std::atomic<int64_t> allowed = 0;
  if (fork_generation() == 0 || allowed == 0) {
    allowed = static_cast<int64_t>(
        tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism));
  }
  return allowed;
}

int64_t local_world_size() {
  const char* text = std::getenv("LOCAL_WORLD_SIZE");
  return text == nullptr ? 1 : std::max<int64_t>(std::strtoll(text, nullptr, 10), 1);
}

}  // namespace

Allowance cgroup_allowance(const std::string& memberships, const std::string& mount) {
  Allowance least{kNoLimit, kNoLimit};
  std::ifstream lines(memberships);
  // Each line is "number:controllers:path". Version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    std::filesystem::path folder = std::filesystem::path(mount) / controllers;
    for (const auto& part : std::filesystem::path(path)) {
      folder /= part.relative_path();
      least.memory_bytes = std::min({least.memory_bytes, number_in(folder / "memory.max"),
                                     number_in(folder / "memory.limit_in_bytes")});
      least.cpus = std::min(
          {least.cpus, cpus_of(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1)),
           cpus_of(number_in(folder / "cpu.cfs_quota_us"),
                   number_in(folder / "cpu.cfs_period_us"))});
    }
  }
  return least;
}

int64_t host_memory_bytes() {
  static const int64_t bytes =
      std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), own_allowance().memory_bytes);
  return bytes;
}

int64_t host_cpu_count() { return std::min(threads_that_tbb_allows(), own_allowance().cpus); }

int default_thread_count() {
  return static_cast<int>(std::max<int64_t>(host_cpu_count() / local_world_size(), 1));
}

int64_t default_memory_limit() { return host_memory_bytes() / local_world_size() / 8; }

}  // namespace feedmill
