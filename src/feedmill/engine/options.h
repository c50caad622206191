#pragma once

#include <cstdint>
#include <optional>

namespace feedmill {

/// How a pipeline runs. None of this changes its elements.
struct Options {
  /// By default, this process's share of the CPUs.
  std::optional<int64_t> threads = {};
  /// The bytes that may be held ahead of need; by default, an eighth of this process's share.
  std::optional<int64_t> memory_limit = {};
  /// False demands that all the work written is done, and no rewrite cancels any of it out.
  std::optional<bool> optimize = {};
  /// For diagnosis: the most rows in a block. By default, blocks are sized by time and bytes.
  std::optional<int64_t> block_rows = {};
};

}  // namespace feedmill
