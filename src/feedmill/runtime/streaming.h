#pragma once

#include <cstddef>
#include <cstdint>

// Stores that pass the cache by.
namespace feedmill {

inline constexpr int64_t kCacheLine = 64;

/// Copies whole cache lines straight to memory, where `to` starts one. Other threads see them only
/// after `finish_streaming`.
void stream_lines(const std::byte* from, int64_t lines, std::byte* to);
void finish_streaming();

/// Both of those, for any bytes.
void stream_bytes(const std::byte* from, int64_t bytes, std::byte* to);

}  // namespace feedmill
