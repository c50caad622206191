#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The innermost loops of `rearrange`, in the best vector code that this CPU runs.
namespace feedmill {

/// `count` items of a source, `step` apart.
struct ItemRun {
  int64_t source, first, count, step;
};

struct SourceBytes {
  const std::byte* data;
  const std::byte* readable_end;
};

/// Copies runs of items of `width` bytes end to end, and may write on up to `writable_end`.
void copy_runs(std::span<const ItemRun> runs, const SourceBytes* sources, int64_t width,
               std::byte* out, const std::byte* writable_end);

/// The most bytes that the runs of a pattern may have in all.
inline constexpr int64_t kLargestPattern = 4096;

/// Runs that are copied `times` in all, and that each start their own stride further on each time.
struct RunPattern {
  std::span<const ItemRun> runs;
  const int64_t* strides;
  int64_t items;  ///< Of all the runs, each time.
  int64_t times;
};

class TileWriter;
void copy_pattern(const RunPattern& pattern, const SourceBytes* sources, int64_t width,
                  TileWriter& out);

}  // namespace feedmill
