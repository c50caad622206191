#pragma once

#include <atomic>
#include <memory>

namespace feedmill {

extern std::atomic<int> forks_so_far;

/// How many forks lie between this process and the one that loaded Feedmill.
inline int fork_generation() { return forks_so_far.load(std::memory_order_relaxed); }

/// This process's `T`, made on first use. A forked child makes its own, since the parent's threads
/// and locks do not work there. None is destroyed: exit must not wait for a stuck thread.
template <class T>
T& per_process() {
  struct Instance {
    int generation = fork_generation();
    T value;
  };
  static std::atomic<Instance*> current = nullptr;
  Instance* instance = current.load();
  if (instance != nullptr && instance->generation == fork_generation()) return instance->value;
  auto fresh = std::make_unique<Instance>();
  if (current.compare_exchange_strong(instance, fresh.get())) instance = fresh.release();
  return instance->value;
}

}  // namespace feedmill
