#pragma once

#include <cstdint>
#include <string>

namespace feedmill {

struct Allowance {
  int64_t memory_bytes;
  int64_t cpus;
};

/// The least that any of a process's control groups allows, or any group above one. A scheduler
/// such as Slurm puts a job's limits there. `memberships` is the file that lists the groups.
Allowance cgroup_allowance(const std::string& memberships, const std::string& mount);

/// The machine's memory, or the limit of the container or job if that is lower.
int64_t host_memory_bytes();

/// The CPUs that this process may use.
int64_t host_cpu_count();

/// This process's share of the CPUs, among the LOCAL_WORLD_SIZE processes of a training job.
int default_thread_count();

/// An eighth of this process's share of the memory.
int64_t default_memory_limit();

}  // namespace feedmill
