#pragma once

#include <functional>

namespace feedmill {

/// Runs `job`, which may block but must not throw, on Boost.Asio's threads. There are as many as
/// there are jobs, so one that is stuck holds up no other. They end when they have been idle a
/// while.
void run_on_io_threads(std::function<void()> job);

}  // namespace feedmill
