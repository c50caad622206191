#include "feedmill/io/remote_stream.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

#include "feedmill/io/io_threads.h"
#include "feedmill/runtime/buffer.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int64_t kSegmentsAhead = 12;
constexpr int64_t kSmallestSegment = 2 << 20;
constexpr int64_t kLargestSegment = 8 << 20;
/// A file of which less has been taken may only be waiting for its turn.
constexpr int64_t kTrialBytes = 3 << 19;

/// What the segments of all streams hold.
struct Held {
  std::atomic<int64_t> bytes = 0;
};

/// A range that an I/O thread reads into memory.
class Segment {
 public:
  explicit Segment(int64_t size) : size_(size), bytes_(Buffer::allocate(size)) {
    per_process<Held>().bytes += size;
  }
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment() { per_process<Held>().bytes -= size_; }

  void fill(const RemoteFile& file, int64_t begin, const std::stop_token& stop) {
    try {
      RemoteRange range(file, begin, begin + size_, stop);
      for (int64_t got = 0, filled = 0;
           (got = range.read({bytes_.data<char>() + filled, bytes_.data<char>() + size_})) > 0;) {
        const std::lock_guard lock(mutex_);
        filled_ = filled += got;
        changed_.notify_one();
      }
    } catch (...) {
      const std::lock_guard lock(mutex_);
      error_ = std::current_exception();
      changed_.notify_one();
    }
  }

  bool is_taken() const { return taken_ == size_; }

  int64_t take(std::span<char> into, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!changed_.wait(lock, stop, [this] { return filled_ > taken_ || error_; }))
      throw cancelled_read();
    if (filled_ == taken_) std::rethrow_exception(error_);
    const int64_t count = std::min(std::ssize(into), filled_ - taken_);
    lock.unlock();
    std::memcpy(into.data(), bytes_.data() + std::exchange(taken_, taken_ + count), count);
    return count;
  }

 private:
  const int64_t size_;
  const Buffer bytes_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  int64_t filled_ = 0;
  int64_t taken_ = 0;
  std::exception_ptr error_;
};

class RemoteStream : public InputStream {
 public:
  RemoteStream(const RemoteFile& file, int64_t begin, int64_t end, std::stop_token stop)
      : stop_(std::move(stop)),
        direct_(std::in_place, file, begin, end, stop_),
        latency_(Clock::now() - opened_),
        file_(direct_->file()),
        position_(begin),
        end_(file_.size >= 0 ? std::min(end, file_.size) : end),
        is_whole_(end == kNoLimit) {}
  RemoteStream(const RemoteStream&) = delete;
  RemoteStream& operator=(const RemoteStream&) = delete;
  ~RemoteStream() override { abandon_.request_stop(); }

  const RemoteFile& file() const { return file_; }

  int64_t read(std::span<char> into) override {
    int64_t got = direct_ ? read_directly(into) : 0;
    if (got == 0 && !segments_.empty()) {
      got = segments_.front()->take(into, stop_);
      if (segments_.front()->is_taken()) segments_.pop_front();
    }
    position_ += got;
    if (next_segment_) start_segments();
    if (got == 0) check_version();
    return got;
  }

  void skip(int64_t count) override {
    if (!file_.has_ranges || next_segment_ || count < kSmallestSegment / 8 ||
        count > file_.size - position_)
      return InputStream::skip(count);
    position_ += count;
    direct_.emplace(file_, position_, end_, stop_);
  }

 private:
  int64_t read_directly(std::span<char> into) {
    const auto before = Clock::now();
    const int64_t got = direct_->read(into);
    direct_time_ += Clock::now() - before;
    direct_bytes_ += got;
    if (got == 0) {
      direct_.reset();
    } else if (!next_segment_ && file_.has_ranges && file_.size >= 0 &&
               direct_bytes_ > kTrialBytes) {
      consider_segments(position_ + got);
    }
    return got;
  }

  /// Segments start where the response at hand will be by the time that they arrive.
  void consider_segments(int64_t position) {
    const auto lead = static_cast<int64_t>(std::min(2 * latency_ / direct_time_, 1e6) *
                                           static_cast<double>(direct_bytes_));
    const int64_t first =
        std::min(position + std::max(lead, kSmallestSegment / 2), direct_->response_end());
    const bool is_fast_enough =
        lead > kSegmentsAhead * kLargestSegment && direct_->response_end() >= end_;
    if (first >= end_ || is_fast_enough) return;
    segment_bytes_ = std::clamp(lead / 4, kSmallestSegment, kLargestSegment);
    next_segment_ = first;
    direct_->end_at(first);
  }

  void start_segments() {
    while (*next_segment_ < end_ && std::ssize(segments_) < kSegmentsAhead &&
           (segments_.empty() || per_process<Held>().bytes < default_memory_limit() / 2)) {
      const int64_t size = std::min(segment_bytes_, end_ - *next_segment_);
      run_on_io_threads([segment = segments_.emplace_back(std::make_shared<Segment>(size)),
                         file = file_, begin = *next_segment_,
                         stop = abandon_.get_token()] { segment->fill(file, begin, stop); });
      *next_segment_ += size;
    }
  }

  /// A server may go on with a file that is being written over. Asking again shows that, and is
  /// done wherever it adds little to the time taken.
  void check_version() {
    if (std::exchange(is_whole_, false) && file_.has_ranges &&
        Clock::now() - opened_ > 8 * latency_) {
      RemoteRange(file_, 0, 1, stop_).read_to_end();
    }
  }

  const Clock::time_point opened_ = Clock::now();
  std::stop_token stop_;
  std::optional<RemoteRange> direct_;
  Seconds latency_;
  RemoteFile file_;
  int64_t position_;
  int64_t end_;
  bool is_whole_;
  Seconds direct_time_{1e-9};
  int64_t direct_bytes_ = 0;
  std::optional<int64_t> next_segment_;
  int64_t segment_bytes_ = 0;
  std::deque<std::shared_ptr<Segment>> segments_;
  std::stop_source abandon_;
};

}  // namespace

StreamPtr open_remote(RemoteFile& file, int64_t begin, int64_t end, const std::stop_token& stop) {
  auto stream = std::make_unique<RemoteStream>(file, begin, end, stop);
  file = stream->file();
  return stream;
}

}  // namespace feedmill
