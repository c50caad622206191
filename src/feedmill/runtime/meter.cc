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

int64_t thread_cpu_nanoseconds() { return nanoseconds_of(CLOCK_THREAD_CPUTIME_ID); }

Meter::Scope::Scope(Meter* meter, bool may_block, std::optional<bool> is_serial)
    : meter_(meter),
      outer_(std::exchange(innermost, this)),
      is_serial_(is_serial.value_or(outer_ != nullptr && outer_->is_serial_)),
      started_(nanoseconds_of(CLOCK_MONOTONIC)),
      cpu_at_start_(may_block ? thread_cpu_nanoseconds() : -1) {}

Meter::Scope::~Scope() {
  const int64_t cpu = cpu_at_start_ < 0 ? 0 : thread_cpu_nanoseconds() - cpu_at_start_;
  const int64_t elapsed = nanoseconds_of(CLOCK_MONOTONIC) - started_;
  innermost = outer_;
  if (outer_ != nullptr) outer_->inner_ += elapsed;
  if (meter_ == nullptr) return;
  if (meter_->is_traced) {
    const std::lock_guard lock(meter_->mutex);
    if (meter_->spans.size() < kMostSpans) meter_->spans.push_back({gettid(), started_, elapsed});
  }
  const int64_t own = elapsed - inner_;
  const int64_t blocked = cpu_at_start_ < 0 ? 0 : std::clamp<int64_t>(elapsed - cpu, 0, own);
  meter_->busy_nanoseconds += own;
  if (blocked > 0) meter_->blocked_nanoseconds += blocked;
  if (is_serial_) meter_->serial_nanoseconds += own - blocked;
}

}  // namespace feedmill
