#pragma once

#include <cstddef>

// Memory straight from the kernel. malloc keeps what one thread frees from the others and from the
// kernel, so with it a shuffle buffer's resident size would rise from epoch to epoch.

namespace feedmill {

inline constexpr size_t kHugePage = size_t{2} << 20;

/// Pages become resident as they are touched. Safe from many threads.
void* allocate_pages(size_t bytes);

/// They are no longer resident after this.
void free_pages(void* memory, size_t bytes) noexcept;

}  // namespace feedmill
