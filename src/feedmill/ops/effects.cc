#include "feedmill/ops/effects.h"

#include <algorithm>

namespace feedmill {
namespace {

std::atomic<int64_t> last_session_id = 0;

void undo_all(std::vector<std::function<void()>>& steps) {
  for (; !steps.empty(); steps.pop_back()) steps.back()();
}

}  // namespace

Session::Session(std::vector<StoreUse> uses, bool is_rehearsal)
    : id_(++last_session_id), uses_(std::move(uses)), is_rehearsal_(is_rehearsal) {}

bool Session::is_closed_loop(const Store& store) const {
  const auto does = [&](StoreAccess access) {
    return std::any_of(uses_.begin(), uses_.end(), [&](const StoreUse& use) {
      return use.store.get() == &store && use.access == access;
    });
  };
  return does(StoreAccess::adds) && does(StoreAccess::takes);
}

bool Session::has_outside_effects() const {
  return std::any_of(uses_.begin(), uses_.end(),
                     [&](const StoreUse& use) { return !is_closed_loop(*use.store); });
}

bool Session::depends_on_outside_handles() const {
  return took_outside_handle_ || std::any_of(uses_.begin(), uses_.end(), [&](const StoreUse& use) {
           return use.access == StoreAccess::takes && !is_closed_loop(*use.store);
         });
}

void Session::commit(std::vector<std::function<void()>> undo_steps) {
  if (is_rehearsal_) {
    const std::lock_guard lock(mutex_);
    std::move(undo_steps.begin(), undo_steps.end(), std::back_inserter(rehearsed_));
  }
  if (closed_) close();
}

void Session::close() {
  closed_ = true;
  const std::lock_guard lock(mutex_);
  undo_all(rehearsed_);
  for (const StoreUse& use : uses_) {
    if (use.access == StoreAccess::adds && is_closed_loop(*use.store)) use.store->release(*this);
  }
}

Effects::~Effects() {
  if (undo_steps_.empty()) return;
  undo_all(undo_steps_);
  if (session_ != nullptr) session_->commit({});  // The session may have closed meanwhile.
}

void Effects::commit() {
  auto steps = std::exchange(undo_steps_, {});
  if (session_ != nullptr && !steps.empty()) session_->commit(std::move(steps));
}

}  // namespace feedmill
