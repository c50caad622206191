#include "feedmill/runtime/buffer_pool.h"

#include <oneapi/tbb/spin_mutex.h>
#include <sched.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <deque>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/runtime/pages.h"
#include "feedmill/runtime/process.h"
#include "feedmill/runtime/streaming.h"

namespace feedmill {
namespace {

// AddressSanitizer sees no overrun inside a size class, and no use of memory that the pool holds.
#ifdef FEEDMILL_SANITIZES_ADDRESSES
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

using Clock = std::chrono::steady_clock;

constexpr auto kRelaxed = std::memory_order_relaxed;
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

/// A stack of free allocations, linked through their first bytes. Only `is_empty` needs no lock.
class FreeList {
 public:
  bool is_empty() const { return top_.load(kRelaxed) == nullptr; }

  void push(void* memory) {
    *static_cast<void**>(memory) = top_.load(kRelaxed);
    top_.store(memory, kRelaxed);
    ++count_;
  }

  void* pop() {
    void* const memory = top_.load(kRelaxed);
    if (memory == nullptr) return nullptr;
    least_count_ = std::min(least_count_, --count_);
    top_.store(*static_cast<void**>(memory), kRelaxed);
    return memory;
  }

  /// How many nobody has needed since the last call.
  size_t count_idle() { return std::exchange(least_count_, count_); }

 private:
  std::atomic<void*> top_ = nullptr;
  size_t count_ = 0;
  size_t least_count_ = 0;
};

/// The free allocations that one CPU had last.
struct alignas(2 * kCacheLine) Shelf {
  tbb::spin_mutex mutex;  // It is held for some nanoseconds, and sleeping would take microseconds.
  int64_t bytes = 0;
  std::atomic<int64_t> counted_bytes = 0;  // Its part of the pool's total.
  std::array<FreeList, kClasses> lists;
};

/// An allocation goes back to the CPU that asked for it, whose cache holds it. Writing over lines
/// that another die of the processor holds can take twice as long.
class ClassPool {
 public:
  Allocation take(size_t size_class) {
    const auto home = shelf_of(sched_getcpu());
    void* memory = nullptr;
    // CPUs with near numbers tend to share a cache.
    for (size_t distance = 0; memory == nullptr && distance < shelves_.size(); ++distance)
      memory = pop(shelves_[home ^ distance], size_class);
    const size_t capacity = capacity_of(size_class);
    return {memory != nullptr ? memory : allocate_fresh(capacity), capacity, home};
  }

  void put(const Allocation& allocation) {
    Shelf& shelf = shelves_[shelf_of(allocation.home)];  // It may be from before a fork.
    {
      const std::lock_guard lock(shelf.mutex);
      shelf.lists[class_of(allocation.capacity)].push(allocation.memory);
      count(shelf, static_cast<int64_t>(allocation.capacity));
    }
    // Evicting from each class in turn keeps sizes that went out of use from filling the pool.
    while (std::cmp_greater(bytes_.load(), kPooledBytes))
      evict(fullest(), next_to_evict_++ % kClasses);
    const auto now = Clock::now();
    if (auto last = last_tidied_.load();
        now - last >= kKeptUnused && last_tidied_.compare_exchange_strong(last, now))
      evict_idle();
  }

 private:
  uint32_t shelf_of(uint32_t cpu) const { return cpu & (shelves_.size() - 1); }

  void* pop(Shelf& shelf, size_t size_class) {
    if (shelf.lists[size_class].is_empty()) return nullptr;
    const std::lock_guard lock(shelf.mutex);
    void* const memory = shelf.lists[size_class].pop();
    if (memory != nullptr) count(shelf, -static_cast<int64_t>(capacity_of(size_class)));
    return memory;
  }

  /// Needs the shelf's lock. The total lags, so that CPUs seldom contend for it.
  void count(Shelf& shelf, int64_t bytes) {
    constexpr int64_t kUncountedBytes = 256 << 10;
    shelf.bytes += bytes;
    const int64_t uncounted = shelf.bytes - shelf.counted_bytes;
    if (uncounted >= 0 && uncounted < 2 * kUncountedBytes) return;
    const int64_t counted = std::max<int64_t>(shelf.bytes - kUncountedBytes, 0);
    bytes_ += counted - shelf.counted_bytes.exchange(counted);
  }

  Shelf& fullest() {
    return *std::ranges::max_element(shelves_, {},
                                     [](const Shelf& shelf) { return shelf.counted_bytes.load(); });
  }

  void evict(Shelf& shelf, size_t size_class) {
    if (void* memory = pop(shelf, size_class)) give_back({memory, capacity_of(size_class)});
  }

  /// Else each rare burst would add to the resident size for good.
  void evict_idle() {
    for (Shelf& shelf : shelves_) {
      for (size_t size_class = 0; size_class < kClasses; ++size_class) {
        std::unique_lock lock(shelf.mutex);
        size_t idle = shelf.lists[size_class].count_idle();
        for (lock.unlock(); idle > 0; --idle) evict(shelf, size_class);
      }
    }
  }

  std::vector<Shelf> shelves_{std::bit_ceil(std::thread::hardware_concurrency())};
  std::atomic<Clock::time_point> last_tidied_ = Clock::now();
  alignas(2 * kCacheLine) std::atomic<int64_t> bytes_ = 0;
  std::atomic<size_t> next_to_evict_ = 0;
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

  void put(const Allocation& allocation) {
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
  if (size_class >= kSmallClasses) return per_process<ClassPool>().take(size_class);
  return {::operator new(capacity_of(size_class)), capacity_of(size_class)};
}

void pool_release(const Allocation& allocation) noexcept {
  const size_t size_class = class_of(allocation.capacity);
  if (kIsSanitized || size_class < kSmallClasses) {
    ::operator delete(allocation.memory);
  } else if (size_class < kClasses) {
    per_process<ClassPool>().put(allocation);
  } else {
    per_process<LargePool>().put(allocation);
  }
}

}  // namespace feedmill
