#pragma once

#include <cstdint>

namespace feedmill {

/// The machine's memory, or the container's limit if that is lower.
int64_t host_memory_bytes();

/// This process's share of the CPUs, among the LOCAL_WORLD_SIZE processes of a training job.
int default_thread_count();

/// An eighth of this process's share of the memory.
int64_t default_memory_limit();

}  // namespace feedmill
