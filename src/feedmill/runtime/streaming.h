#pragma once

#include <cstddef>
#include <cstdint>

// Stores that pass the cache by.
namespace feedmill {

/// Copies any bytes straight to memory.
void stream_bytes(const std::byte* from, int64_t bytes, std::byte* to);

}  // namespace feedmill
