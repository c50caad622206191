#include "feedmill/runtime/buffer_pool.h"

#include <oneapi/tbb/spin_mutex.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/runtime/pages.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

// AddressSanitizer sees no overrun inside a size class, and no use of memory that the pool holds.
#ifdef FEEDMILL_SANITIZES_ADDRESSES
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kKeptUnused(2);
constexpr size_t kSmallest = 128;
constexpr size_t kSmallestInPages = 16 << 10;
constexpr size_t kLargestInClasses = size_t{16} << 20;
constexpr size_t kPooledBytes = size_t{128} << 20;

// There are four size classes to each doubling, so at most a fifth of an allocation is unused.
constexpr size_t class_of(size_t bytes) {
  const size_t shift = std::bit_width(bytes - 1) - 3;
  return shift * 4 + ((bytes - 1) >> shift) - 4;
}
constexpr size_t capacity_of(size_t size_class) { return (size_class % 4 + 5) << (size_class / 4); }

constexpr size_t kClasses = class_of(kLargestInClasses) + 1;
constexpr size_t kSmallClasses = class_of(1024) + 1;

void* allocate_fresh(size_t bytes) {
  return bytes < kSmallestInPages ? ::operator new(bytes) : allocate_pages(bytes);
}

void give_back(Allocation allocation) {
  allocation.capacity < kSmallestInPages ? ::operator delete(allocation.memory)
                                         : free_pages(allocation.memory, allocation.capacity);
}

/// A stack of free allocations, linked through their first bytes.
class FreeList {
 public:
  void push(void* memory) {
    *static_cast<void**>(memory) = std::exchange(top_, memory);
    ++count_;
  }

  void* pop() {
    if (top_ == nullptr) return nullptr;
    least_count_ = std::min(least_count_, --count_);
    return std::exchange(top_, *static_cast<void**>(top_));
  }

  /// How many nobody has needed since the last call.
  size_t count_idle() { return std::exchange(least_count_, count_); }

 private:
  void* top_ = nullptr;
  size_t count_ = 0;
  size_t least_count_ = 0;
};

class SharedPool {
 public:
  void* take(size_t size_class) {
    const std::lock_guard lock(mutex_);
    return pop(size_class);
  }

  void put(void* memory, size_t size_class) {
    const auto now = Clock::now();
    std::unique_lock lock(mutex_);
    lists_[size_class].push(memory);
    bytes_ += capacity_of(size_class);
    // Evicting from each class in turn keeps sizes that went out of use from filling the pool.
    while (bytes_ > kPooledBytes) evict(next_to_evict_++ % kClasses, lock);
    if (now - last_tidied_ < kKeptUnused) return;
    // Else each rare burst would add to the resident size for good.
    last_tidied_ = now;
    for (size_t other = 0; other < kClasses; ++other) {
      for (size_t idle = lists_[other].count_idle(); idle > 0; --idle) evict(other, lock);
    }
  }

 private:
  void* pop(size_t size_class) {
    void* memory = lists_[size_class].pop();
    if (memory != nullptr) bytes_ -= capacity_of(size_class);
    return memory;
  }

  void evict(size_t size_class, std::unique_lock<tbb::spin_mutex>& lock) {
    void* const memory = pop(size_class);
    if (memory == nullptr) return;
    lock.unlock();
    give_back({memory, capacity_of(size_class)});
    lock.lock();
  }

  tbb::spin_mutex mutex_;  // It is held for some nanoseconds, and sleeping would take microseconds.
  std::array<FreeList, kClasses> lists_;
  size_t bytes_ = 0;
  size_t next_to_evict_ = 0;
  Clock::time_point last_tidied_ = Clock::now();
};

/// The few allocations above the size classes that were freed last. The kernel may take the pages
/// of all but the latest back, and those that lie unused for long are freed at the next call.
class LargePool {
 public:
  std::optional<Allocation> take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    auto best = kept_.end();
    for (auto at = kept_.begin(); at != kept_.end(); ++at) {
      const size_t capacity = at->allocation.capacity;
      const bool fits = capacity >= bytes && capacity - bytes <= bytes / 4;
      if (fits && (best == kept_.end() || capacity <= best->allocation.capacity)) best = at;
    }
    std::optional<Allocation> found;
    if (best != kept_.end()) {
      found = best->allocation;
      bytes_ -= found->capacity;
      kept_.erase(best);
    }
    evict();
    return found;
  }

  void put(Allocation allocation) {
    const std::lock_guard lock(mutex_);
    kept_.push_back({allocation, Clock::now()});
    bytes_ += allocation.capacity;
    evict();
    size_t with_newer = bytes_;
    for (Kept& kept : kept_) {
      // The advice costs as much as writing the pages once.
      if (with_newer > kPooledBytes && !std::exchange(kept.is_offered, true))
        madvise(kept.allocation.memory, kept.allocation.capacity, MADV_FREE);
      with_newer -= kept.allocation.capacity;
    }
  }

 private:
  struct Kept {
    Allocation allocation;
    Clock::time_point since;
    bool is_offered = false;
  };

  void evict() {
    const size_t limit = std::min<size_t>(host_memory_bytes() / 16, size_t{1} << 30);
    const auto stale = Clock::now() - kKeptUnused;
    for (; !kept_.empty() && (bytes_ > limit || kept_.front().since < stale); kept_.pop_front()) {
      bytes_ -= kept_.front().allocation.capacity;
      give_back(kept_.front().allocation);
    }
  }

  std::mutex mutex_;
  std::deque<Kept> kept_;  // Oldest first.
  size_t bytes_ = 0;
};

}  // namespace

Allocation pool_allocate(size_t bytes) {
  if (bytes > 1 << 20)
    check_limit(Limit::max_array_bytes, static_cast<int64_t>(bytes), "an array's size in bytes");
  if (kIsSanitized) return {::operator new(bytes), bytes};
  if (bytes > kLargestInClasses) {
    bytes = (bytes + kHugePage - 1) / kHugePage * kHugePage;
    if (const auto reused = per_process<LargePool>().take(bytes)) return *reused;
    return {allocate_fresh(bytes), bytes};
  }
  const size_t size_class = class_of(std::max(bytes, kSmallest));
  const size_t capacity = capacity_of(size_class);
  if (size_class < kSmallClasses) return {::operator new(capacity), capacity};
  void* memory = per_process<SharedPool>().take(size_class);
  return {memory != nullptr ? memory : allocate_fresh(capacity), capacity};
}

void pool_release(Allocation allocation) noexcept {
  const size_t size_class = class_of(allocation.capacity);
  if (kIsSanitized || size_class < kSmallClasses) {
    ::operator delete(allocation.memory);
  } else if (size_class < kClasses) {
    per_process<SharedPool>().put(allocation.memory, size_class);
  } else {
    per_process<LargePool>().put(allocation);
  }
}

}  // namespace feedmill
