#pragma once

#include <functional>

namespace feedmill {

/// The most threads that one iterator may use.
inline constexpr int kMaxThreads = 1024;

/// Runs `job`, which must not throw, as a oneTBB task. The pool gains a thread when
/// all are taken, so one pipeline's stuck callable never starves another pipeline.
void run_on_pool(std::function<void()> job);

}  // namespace feedmill
