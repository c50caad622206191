#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace feedmill {

/// The CPU time that this thread has used.
int64_t thread_cpu_nanoseconds();

/// When a thread worked for a stage, in nanoseconds of the monotonic clock.
struct Span {
  int64_t thread;
  int64_t start;
  int64_t length;
};

/// What one stage of a running pipeline has done so far. Safe from many threads.
struct Meter {
  /// Charges the time of its life on this thread to a meter, less that of the scopes inside it.
  class Scope {
   public:
    /// With `may_block`, it also finds out how much of that was not on a CPU, which costs more.
    /// `is_serial` says that no second thread could share this work, and is by default as outside.
    explicit Scope(Meter* meter, bool may_block = false, std::optional<bool> is_serial = {});
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    Meter* meter_;
    Scope* outer_;
    bool is_serial_;
    int64_t started_;
    int64_t cpu_at_start_;  // Negative unless it may block.
    int64_t inner_ = 0;
  };

  std::atomic<int64_t> rows = 0;
  std::atomic<int64_t> bytes = 0;
  std::atomic<int64_t> busy_nanoseconds = 0;
  std::atomic<int64_t> blocked_nanoseconds = 0;  ///< A part of those that were busy.
  std::atomic<int64_t> serial_nanoseconds = 0;   ///< A part of those that were not blocked.

  bool is_traced = false;  ///< Set before any work.

  std::mutex mutex;         ///< For those below.
  std::vector<Span> spans;  ///< The first 100,000, if it is traced.
  int64_t skipped_errors = 0;
  std::string first_skipped_error;
};

}  // namespace feedmill
