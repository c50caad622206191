#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

namespace feedmill {

/// Sizes a stage's blocks. It starts with one row and grows while rows prove cheap and small, so
/// that a slow function or a huge element is not kept waiting for company.
class Pacer {
 public:
  int64_t rows() const { return rows_; }

  /// Whether there has been a task, and the last took only some milliseconds.
  bool is_quick() const { return is_quick_; }

  /// The bytes that a task of `rows` rows is likely to hold when it is done.
  int64_t expected_bytes(int64_t rows) const {
    return static_cast<int64_t>(bytes_per_row_ * static_cast<double>(rows));
  }

  void record(int64_t rows, int64_t bytes, std::chrono::nanoseconds elapsed, double scale = 1) {
    is_quick_ = elapsed < std::chrono::milliseconds(25);
    const auto count = static_cast<double>(rows);
    bytes_per_row_ = static_cast<double>(bytes) / count;
    const double by_time =
        scale * kTargetNanoseconds * count / static_cast<double>(elapsed.count() + 1);
    const double by_size = std::min(scale, 4.0) * kTargetBytes / (bytes_per_row_ + 1);
    const double by_growth = std::max(4 * count, static_cast<double>(rows_));
    rows_ = static_cast<int64_t>(std::max(std::min({by_time, by_size, by_growth}), 1.0));
  }

 private:
  // Long enough to hide scheduling, and small enough to stay in cache from stage to stage.
  static constexpr double kTargetNanoseconds = 500'000;
  static constexpr double kTargetBytes = 1 << 20;

  bool is_quick_ = false;
  int64_t rows_ = 1;
  double bytes_per_row_ = 32 << 20;  // A cautious guess, until a block has been seen.
};

}  // namespace feedmill
