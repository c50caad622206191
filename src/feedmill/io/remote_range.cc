#include "feedmill/io/remote_range.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <random>
#include <utility>

#include "feedmill/runtime/entropy.h"

namespace feedmill {

RemoteRange::RemoteRange(RemoteFile file, int64_t begin, int64_t end, std::stop_token stop)
    : file_(std::move(file)),
      position_(begin),
      end_(file_.size >= 0 ? std::min(end, file_.size) : end),
      stop_(std::move(stop)) {
  while (!body_ && position_ < end_) {
    try {
      request();
    } catch (const Interruption& interruption) {
      pause_after(interruption);
    }
  }
}

void RemoteRange::request() {
  RemotePart part = file_.file_system->request(file_.url, position_, end_, stop_);
  if (!std::exchange(file_.is_known, true)) {
    file_.size = part.size;
    file_.version = part.version;
    file_.has_ranges = part.has_ranges;
  }
  const bool size_differs = part.size >= 0 && file_.size >= 0 && part.size != file_.size;
  if (size_differs || (part.body && part.version != file_.version))
    throw data_error("the file changed while it was read");
  if (part.size >= 0) end_ = std::min(end_, part.size);
  response_end_ = part.end >= 0 ? part.end : kNoLimit;
  if (part.begin < position_) part.body->skip(position_ - part.begin);
  body_ = std::move(part.body);
}

int64_t RemoteRange::read(std::span<char> into) {
  while (position_ < end_) {
    try {
      if (!body_ || position_ == response_end_) {
        request();
        continue;
      }
      const int64_t got = body_->read(
          into.first(std::min({std::ssize(into), end_ - position_, response_end_ - position_})));
      if (got == 0 && (response_end_ != kNoLimit || file_.size >= 0))
        throw Interruption("the response is cut short");
      position_ += got;
      failures_ = 0;
      return got;
    } catch (const Interruption& interruption) {
      body_.reset();
      pause_after(interruption);
    }
  }
  return 0;
}

void RemoteRange::pause_after(const Interruption& interruption) {
  constexpr double kFirstPause = 0.05;
  constexpr double kLongestPause = 30;
  if (failures_ == file_.file_system->retries())
    throw Interruption(
        fmt::format("{}, in {} tries at byte {}", interruption.what(), failures_ + 1, position_));
  // So that the readers which one outage hit do not all come back at once.
  std::minstd_rand random(fresh_entropy());
  const double backoff =
      std::uniform_real_distribution(0.5, 1.0)(random) * kFirstPause * std::exp2(failures_++);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop_,
      std::chrono::duration<double>(
          std::min(kLongestPause, std::max(backoff, interruption.retry_after))),
      [] { return false; });
  if (stop_.stop_requested()) throw cancelled_read();
}

}  // namespace feedmill
