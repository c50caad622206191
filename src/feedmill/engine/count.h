#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "feedmill/runtime/integers.h"

namespace feedmill {

inline constexpr int64_t kInfiniteCardinality = -1;
inline constexpr int64_t kUnknownCardinality = -2;

/// How many elements a dataset has. That of files takes reading them, and so waits for first need.
class Count {
 public:
  /// What a source of files is asked.
  struct Question {
    /// It may stop counting here, and then answers `enough + assumed_rest`.
    int64_t enough = kNoLimit;
    int64_t assumed_rest = 0;
    bool is_strict = false;  ///< A damaged file is an error, and not one failed element.
  };
  using Counter = std::function<int64_t(const Question&)>;

  Count(int64_t known = kUnknownCardinality) : at_hand_(known) {}
  static Count deferred(Counter counter);

  /// `formula` of several counts, which may be infinite or unknown. It must never fall as they
  /// rise.
  static Count of(std::vector<Count> counts,
                  std::function<int64_t(std::span<const int64_t>)> formula);
  Count then(std::function<int64_t(int64_t)> formula) const;

  /// What is known without reading anything.
  int64_t at_hand() const { return at_hand_; }
  /// Reads as much as it takes: the first records for a `take`, and else all.
  int64_t find_out(bool is_strict = false) const;

 private:
  int64_t answer(const Question& question) const {
    return counter_ ? counter_(question) : at_hand_;
  }

  int64_t at_hand_;
  Counter counter_;
};

}  // namespace feedmill
