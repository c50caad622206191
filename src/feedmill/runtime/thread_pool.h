#pragma once

#include <functional>

namespace feedmill {

/// The most threads that one iterator may use.
inline constexpr int kMaxThreads = 1024;

/// Throws a std::system_error that says so if the host allows no more.
void start_detached_thread(std::function<void()> body);

/// Runs `job`, which must not throw, as a oneTBB task. The pool gains a thread when
/// all are taken, so one pipeline's stuck callable never starves another pipeline.
/// Returns false, and drops the job, if the host allows no more threads.
[[nodiscard]] bool run_on_pool(std::function<void()> job);

}  // namespace feedmill
