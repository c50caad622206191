#pragma once

#include <exception>

#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/block.h"

// Lets the stages before `shard` and `distribute` leave out the rows of other processes.

namespace feedmill {

/// The positions whose elements will be used: `count` of them from `first` on, in each `period`.
struct Share {
  int64_t first = 0;
  int64_t count = 1;
  int64_t period = 1;
  int64_t all_from = kNoLimit;  ///< From here on, all are.

  bool is_all() const { return count >= period; }
  bool contains(int64_t position) const {
    return is_all() || position >= all_from ||
           ((position - first) % period + period) % period < count;
  }
  /// The same, where each element is made of `size` of these.
  Share of_rows(int64_t size) const;
  /// The same, in an input whose positions are `distance` greater.
  Share moved(int64_t distance) const {
    return {(first % period + distance % period) % period, count, period,
            all_from > kNoLimit / 2 ? kNoLimit : all_from + distance};
  }
};

/// The failure that stands in for an element that was left out. It reaches no consumer.
const std::exception_ptr& left_out();

/// The block's first other failure, or null.
std::exception_ptr first_real_failure(const Block& block);

}  // namespace feedmill
