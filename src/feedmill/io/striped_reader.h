#pragma once

#include <deque>
#include <future>

#include "feedmill/io/local_file.h"
#include "feedmill/io/records.h"

namespace feedmill {

struct Meter;

/// Reads and cuts one plain file on several I/O threads. Each stripe starts where the cutter
/// guesses that a record does, and counts only if the records before it end right there. So a wrong
/// guess changes nothing but the speed. Calls block.
class StripedReader {
 public:
  static constexpr int64_t kStripeBytes = 512 << 10;

  /// `cutter` is fresh, and `from` is a place between records. `meter` may be null.
  StripedReader(std::unique_ptr<const LocalFile> file, std::unique_ptr<const Cutter> cutter,
                const RecordPlace& from, int64_t most_at_once, std::shared_ptr<Meter> meter);

  /// Nothing at a wrong guess, at any fault, and near the end. A RecordReader is then to go on from
  /// `place()`, and says what is wrong, if anything is.
  std::optional<Records> next();
  const RecordPlace& place() const { return place_; }

 private:
  struct Source;
  struct Stripe {
    Buffer bytes;
    Cuts cuts;  // They count from the stripe's start.
  };

  void start_stripe();

  std::shared_ptr<const Source> source_;
  RecordPlace place_;
  int64_t most_at_once_;
  int64_t at_once_ = 0;  // It rises slowly, since the file may not be wanted for long.
  int64_t next_offset_;
  std::deque<std::shared_future<std::unique_ptr<Stripe>>> stripes_;
};

}  // namespace feedmill
