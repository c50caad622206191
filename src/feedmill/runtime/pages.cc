#include "feedmill/runtime/pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <map>
#include <mutex>
#include <new>
#include <utility>
#include <vector>

#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

// A process may have only 65,530 mappings, so anything smaller shares one.
constexpr size_t kOwnMapping = size_t{2} << 20;
constexpr size_t kSharedMapping = size_t{64} << 20;

size_t in_whole_pages(size_t bytes) {
  static const size_t page = sysconf(_SC_PAGESIZE);
  return (bytes + page - 1) / page * page;
}

std::byte* map(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return memory != MAP_FAILED ? static_cast<std::byte*>(memory) : throw std::bad_alloc();
}

/// Random gathers are bound by TLB misses.
void* map_huge(size_t bytes) {
  std::byte* const first = map(bytes + kHugePage);
  const size_t before = -reinterpret_cast<uintptr_t>(first) % kHugePage;
  munmap(first, before);
  munmap(first + before + bytes, kHugePage - before);
  madvise(first + before, bytes, MADV_HUGEPAGE);
  return first + before;
}

/// Cuts shared mappings up. An address that was given back is used again for the same size.
class Carver {
 public:
  void* take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    Addresses& own = by_size_[bytes];
    if (!own.unused.empty()) {
      void* const memory = own.unused.back();
      own.unused.pop_back();
      return memory;
    }
    if (own.count++ == own.unused.capacity())
      own.unused.reserve(2 * own.count);  // So `put` cannot fail.
    if (left_ < bytes) next_ = map(kSharedMapping), left_ = kSharedMapping;
    left_ -= bytes;
    return std::exchange(next_, next_ + bytes);
  }

  void put(void* memory, size_t bytes) {
    madvise(memory, bytes, MADV_DONTNEED);
    const std::lock_guard lock(mutex_);
    by_size_[bytes].unused.push_back(memory);
  }

 private:
  struct Addresses {
    size_t count = 0;
    std::vector<void*> unused;
  };

  std::mutex mutex_;
  std::map<size_t, Addresses> by_size_;
  std::byte* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace

void* allocate_pages(size_t bytes) {
  bytes = in_whole_pages(bytes);
  return bytes < kOwnMapping ? per_process<Carver>().take(bytes) : map_huge(bytes);
}

void free_pages(void* memory, size_t bytes) noexcept {
  bytes = in_whole_pages(bytes);
  bytes < kOwnMapping ? per_process<Carver>().put(memory, bytes) : void(munmap(memory, bytes));
}

}  // namespace feedmill
