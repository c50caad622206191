#include "feedmill/runtime/window.h"

#include "feedmill/runtime/executor.h"
#include "feedmill/runtime/window_state.h"

namespace feedmill {

Window::Window(std::shared_ptr<Executor> executor, Producer producer, WindowOptions options)
    : executor_(std::move(executor)),
      state_(new WindowState{.producer = std::move(producer), .options = std::move(options)}) {
  if (!state_->options.pacer) state_->options.pacer = std::make_shared<Pacer>();
  const std::lock_guard lock(executor_->mutex_);
  auto& windows = executor_->windows_;
  const auto first_lower = std::find_if(windows.begin(), windows.end(), [&](const auto& other) {
    return other->options.priority < state_->options.priority;
  });
  windows.insert(first_lower, state_);
}

Window::~Window() {
  const std::lock_guard lock(executor_->mutex_);
  state_->abandoned = true;
  for (const auto& slot : state_->slots) executor_->charged_bytes_ -= slot.charged_bytes;
  std::erase(executor_->windows_, state_);
}

Poll<std::shared_ptr<Task>> Window::take_task() {
  const std::lock_guard lock(executor_->mutex_);
  auto& slots = state_->slots;
  if (slots.empty()) {
    if (state_->error) std::rethrow_exception(state_->error);
    state_->wanted = true;
    return state_->ended ? NoValue::end : NoValue::pending;
  }
  if (!slots.front().done) return NoValue::pending;
  if (slots.front().error) std::rethrow_exception(slots.front().error);
  WindowState::Slot slot = std::move(slots.front());
  slots.pop_front();
  state_->rows -= slot.task->rows();
  executor_->charged_bytes_ -= slot.charged_bytes;
  executor_->start_worker_if_useful();
  return std::move(slot.task);
}

std::shared_ptr<Task> Window::overdue_head() const {
  constexpr std::chrono::milliseconds kOverdue(5);
  const std::lock_guard lock(executor_->mutex_);
  if (state_->slots.empty()) return nullptr;
  const auto& head = state_->slots.front();
  return std::chrono::steady_clock::now() - head.started > kOverdue ? head.task : nullptr;
}

}  // namespace feedmill
