#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

// Threads inside one kernel. A pipeline's workers already have a block each, so only ops that are
// called on values use them.

namespace feedmill {

/// About as many values as are worth a task of their own.
inline constexpr int64_t kGrain = int64_t{1} << 16;

/// While one lives, `parallel_for` on this thread may use the pool, if `allowed`.
class ParallelScope {
 public:
  explicit ParallelScope(bool allowed);
  ParallelScope(const ParallelScope&) = delete;
  ParallelScope& operator=(const ParallelScope&) = delete;
  ~ParallelScope();

 private:
  bool outer_;
};

/// Into how many parts to cut work on that many values; 1 outside a ParallelScope.
int64_t part_count(int64_t values);

/// Where a part starts when [0, count) is cut evenly. Takes `parts` itself too.
inline int64_t part_begin(int64_t part, int64_t parts, int64_t count) {
  return count / parts * part + std::min(part, count % parts);
}

/// Calls `body(part)` for each part, in any order. Of the exceptions, that of the first part is
/// rethrown.
void for_each_part(int64_t parts, const std::function<void(int64_t part)>& body);

/// Calls `body(begin, end)` on pieces of [0, count), whose work comes to that many `values`. Where
/// the pieces are cut must not change the result.
template <class Body>
void parallel_for(int64_t count, int64_t values, const Body& body) {
  const int64_t parts = values < 2 * kGrain ? 1 : std::min(part_count(values), count);
  if (parts <= 1) return body(0, count);
  for_each_part(parts, [&](int64_t part) {
    body(part_begin(part, parts, count), part_begin(part + 1, parts, count));
  });
}

template <class Body>
void parallel_for(int64_t count, const Body& body) {
  parallel_for(count, count, body);
}

}  // namespace feedmill
