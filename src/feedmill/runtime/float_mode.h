#pragma once

#include <cfenv>

namespace feedmill {

/// While one lives, this thread rounds to nearest and keeps subnormal numbers. Libraries such as
/// PyTorch may change that for one thread, and results must not depend on who computed them.
class DefaultFloatMode {
 public:
  DefaultFloatMode() {
    fegetmode(&outer_);
    fesetmode(FE_DFL_MODE);
  }
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode() { fesetmode(&outer_); }

 private:
  femode_t outer_{};
};

}  // namespace feedmill
