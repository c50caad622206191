#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "feedmill/runtime/meter.h"

namespace feedmill {

/// What one operator has done for an iterator, with what it has read ahead.
struct StageStats {
  std::string name;
  int64_t rows;
  int64_t bytes;
  double cpu_seconds;
  double serial_seconds;  ///< The part of those that more threads cannot share.
  double wait_seconds;    ///< In user code or on files, and not on a CPU.
  int64_t skipped_errors;
  std::string first_skipped_error;
  std::vector<Span> spans;
};

struct Stats {
  std::vector<StageStats> stages;  ///< Sources first.
  double seconds;                  ///< From the iterator's start to now, or to its end.
  double consumer_wait_seconds;

  /// A sentence: whether the loop or the input limits the rate, and which stage.
  std::string bottleneck() const;
  /// A table, and that sentence.
  std::string to_string() const;
};

class Run;
std::vector<StageStats> stage_stats_of(const Run& run);

}  // namespace feedmill
