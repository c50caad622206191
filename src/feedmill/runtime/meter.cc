#include "feedmill/runtime/meter.h"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <utility>

namespace feedmill {
namespace {

constexpr size_t kMostSpans = 100'000;

thread_local Meter::Scope* innermost = nullptr;

int64_t nanoseconds_of(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

}  // namespace

Meter::Scope::Scope(Meter* meter, bool may_block)
    : meter_(meter),
      outer_(std::exchange(innermost, this)),
      started_(nanoseconds_of(CLOCK_MONOTONIC)),
      cpu_at_start_(may_block ? nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) : -1) {}

Meter::Scope::~Scope() {
  const int64_t cpu =
      cpu_at_start_ < 0 ? 0 : nanoseconds_of(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start_;
  const int64_t elapsed = nanoseconds_of(CLOCK_MONOTONIC) - started_;
  innermost = outer_;
  if (outer_ != nullptr) outer_->inner_ += elapsed;
  if (meter_ == nullptr) return;
  if (meter_->is_traced) {
    const std::lock_guard lock(meter_->mutex);
    if (meter_->spans.size() < kMostSpans) meter_->spans.push_back({gettid(), started_, elapsed});
  }
  meter_->busy_nanoseconds.fetch_add(elapsed - inner_, std::memory_order_relaxed);
  if (cpu_at_start_ >= 0)
    meter_->blocked_nanoseconds += std::clamp<int64_t>(elapsed - cpu, 0, elapsed - inner_);
}

}  // namespace feedmill
