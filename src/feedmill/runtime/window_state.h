#pragma once

#include <chrono>
#include <deque>
#include <exception>

#include "feedmill/runtime/pacer.h"
#include "feedmill/runtime/window.h"

namespace feedmill {

/// What a Window shares with the workers. The executor's mutex guards it.
struct WindowState {
  struct Slot {
    std::shared_ptr<Task> task;
    std::chrono::steady_clock::time_point started;
    int64_t charged_bytes = 0;
    bool done = false;
    std::exception_ptr error = {};
  };

  Producer producer;
  WindowOptions options;
  std::deque<Slot> slots = {};
  int64_t rows = 0;     ///< In all slots.
  int64_t running = 0;  ///< Slots that are not done.
  bool producing = false;
  bool wanted = false;     ///< The reader found no slot.
  bool abandoned = false;  ///< The reader is gone.
  bool ended = false;
  std::exception_ptr error = {};  ///< Why the producer ended, if it threw.
  int64_t starved_at = -1;  ///< The executor's event count when the producer last had nothing.
};

}  // namespace feedmill
