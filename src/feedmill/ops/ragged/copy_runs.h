#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The innermost loop of `rearrange`, in the best vector code that this CPU runs.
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

}  // namespace feedmill
