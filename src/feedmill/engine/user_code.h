#pragma once

#include <functional>

namespace feedmill {

/// Runs a stretch of calls to user code inside whatever they need. Python takes the GIL here.
using CallScope = std::function<void(const std::function<void()>& calls)>;

inline void run_in(const CallScope& scope, const std::function<void()>& calls) {
  scope ? scope(calls) : calls();
}

}  // namespace feedmill
