#pragma once

#include <cstddef>

namespace feedmill {

/// Memory aligned for any value, and to a page from 16 KiB on.
struct Allocation {
  void* memory;
  size_t capacity;
};

/// At least `bytes`, reused where possible: touching fresh pages costs more than filling them.
/// Refuses more than max_array_bytes. Safe from any thread.
Allocation pool_allocate(size_t bytes);
void pool_release(Allocation allocation) noexcept;

}  // namespace feedmill
