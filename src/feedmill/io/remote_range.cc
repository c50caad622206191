#include "feedmill/io/remote_range.h"

#include <isa-l/crc.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <condition_variable>
#include <mutex>
#include <random>
#include <system_error>
#include <utility>

#include "feedmill/io/errand.h"
#include "feedmill/runtime/entropy.h"

namespace feedmill {
namespace {

uint32_t extended(uint32_t checksum, std::span<const char> bytes) {
  return crc32_gzip_refl(checksum, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
}

}  // namespace

RemoteFile probe_remote(const std::string& url, const FileSystemPtr& file_system) {
  return result_of_errand([=](const std::stop_token& stop) {
    return RemoteRange({file_system_for(url, file_system), url}, 0, 1, stop).file();
  });
}

RemoteRange::RemoteRange(RemoteFile file, int64_t begin, int64_t end, std::stop_token stop)
    : file_(std::move(file)),
      begin_(begin),
      position_(begin),
      end_(file_.size >= 0 ? std::min(end, file_.size) : end),
      stop_(std::move(stop)) {
  while (!body_ && position_ < end_) {
    try {
      request();
    } catch (...) {
      pause_or_rethrow();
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
  if (size_differs || (part.body && part.version != file_.version)) throw changed_while_read();
  if (part.size >= 0) end_ = std::min(end_, part.size);
  response_end_ = part.end >= 0 ? part.end : kNoLimit;
  if (part.begin < position_) catch_up(*part.body, part.begin);
  body_ = std::move(part.body);
}

void RemoteRange::catch_up(InputStream& body, int64_t from) const {
  if (file_.has_ranges || from > begin_) return body.skip(position_ - from);
  body.skip(begin_ - from);
  std::array<char, 1 << 16> scratch;
  uint32_t again = 0;
  for (int64_t left = position_ - begin_, got = 0; left > 0; left -= got) {
    got = body.read(std::span(scratch).first(std::min(left, std::ssize(scratch))));
    if (got == 0) throw Interruption("the response is cut short");
    again = extended(again, std::span(scratch).first(got));
  }
  if (again != checksum_) throw changed_while_read();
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
      if (!file_.has_ranges) checksum_ = extended(checksum_, into.first(got));
      position_ += got;
      failures_ = 0;
      return got;
    } catch (...) {
      body_.reset();
      pause_or_rethrow();
    }
  }
  return 0;
}

void RemoteRange::pause_or_rethrow() try { throw; } catch (const Interruption& interruption) {
  if (failures_ == file_.file_system->retries())
    throw Interruption(
        fmt::format("{}, in {} tries at byte {}", interruption.what(), failures_ + 1, position_));
  pause(interruption.retry_after);
} catch (const std::system_error&) {  // Other readers may give their sockets back.
  if (failures_ == file_.file_system->retries()) throw;
  pause(0);
}

void RemoteRange::pause(double least_seconds) {
  constexpr double kFirstPause = 0.05;
  constexpr double kLongestPause = 30;
  // So that the readers which one outage hit do not all come back at once.
  std::minstd_rand random(fresh_entropy());
  const double backoff =
      std::uniform_real_distribution(0.5, 1.0)(random) * kFirstPause * std::exp2(failures_++);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(
      lock, stop_,
      std::chrono::duration<double>(std::min(kLongestPause, std::max(backoff, least_seconds))),
      [] { return false; });
  if (stop_.stop_requested()) throw cancelled_read();
}

}  // namespace feedmill
