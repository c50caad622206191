#pragma once

#include <memory>

#include "feedmill/io/local_file.h"
#include "feedmill/io/records.h"
#include "feedmill/runtime/window.h"

namespace feedmill {

/// Reads and cuts one plain file on many threads: the workers where it is in the page cache, and
/// else the I/O threads. Each stripe starts where the cutter guesses that a record does, and counts
/// only if the records before it end right there. So a wrong guess changes nothing but the speed.
class StripedReader {
 public:
  static constexpr int64_t kStripeBytes = 512 << 10;

  /// `cutter` is fresh, and `from` is a place between records. Nothing is read before `take`.
  StripedReader(std::unique_ptr<const LocalFile> file, std::unique_ptr<const Cutter> cutter,
                const RecordPlace& from, std::shared_ptr<Executor> executor, WindowOptions options);

  /// Never blocks. Ends with the file, at a wrong guess and at any fault. A RecordReader is then to
  /// go on from `place()`, and says what is wrong, if anything is.
  Poll<Records> take();
  const RecordPlace& place() const { return place_; }

 private:
  struct Source;
  class Stripe;

  std::shared_ptr<Source> source_;
  RecordPlace place_;
  std::optional<Window> window_;
  std::shared_ptr<Stripe> head_;
};

}  // namespace feedmill
