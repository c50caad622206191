#pragma once

#include <cstddef>
#include <cstdint>

namespace feedmill {

/// Memory aligned for any value, and to a page from 16 KiB on.
struct Allocation {
  void* memory;
  size_t capacity;
  uint32_t home = 0;  ///< The part of the pool that it goes back to.
};

/// At least `bytes`, reused where possible: touching fresh pages costs more than filling them.
/// Refuses more than max_array_bytes. Safe from any thread.
Allocation pool_allocate(size_t bytes);
void pool_release(const Allocation& allocation) noexcept;

}  // namespace feedmill
