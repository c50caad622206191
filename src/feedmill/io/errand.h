#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

// Blocking work that a caller waits for outside an iterator, such as building an index.

namespace feedmill {

struct Errand {
  std::string task;  ///< As "Indexing 4 files"; empty if there is no progress to show.
  int64_t total_bytes = 0;
  std::atomic<int64_t> done_bytes = 0;
  std::stop_source stop = {};
};

/// Calls `job(i, errand)` for each `i` below `count` on the I/O threads, and rethrows the error of
/// the lowest. The job must own what it uses: a caller that is interrupted does not wait for it.
void run_errand(std::string task, int64_t total_bytes, int64_t count,
                std::function<void(int64_t, Errand&)> job);

/// The result of one such job.
template <class Job>
auto result_of_errand(const Job& job) {
  const auto result = std::make_shared<std::optional<decltype(job(std::stop_token()))>>();
  run_errand("", 0, 1,
             [=](int64_t, Errand& errand) { result->emplace(job(errand.stop.get_token())); });
  return std::move(**result);
}

/// Waits for an errand by calling `is_done`, which takes some milliseconds, until that is true. It
/// may throw to give up. Python releases the GIL here, looks for Ctrl-C and shows progress.
using Onlooker = void (*)(const Errand& errand, const std::function<bool()>& is_done);
void set_onlooker(Onlooker onlooker);

}  // namespace feedmill
