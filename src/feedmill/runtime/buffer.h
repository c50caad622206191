#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

#include "feedmill/runtime/streaming.h"

namespace feedmill {

/// A pointer into memory that lives as long as any Buffer points into it.
class Buffer {
 public:
  /// Memory from the pool may be read and written this far past its end.
  static constexpr int64_t kSlack = 128;

  Buffer() = default;
  Buffer(const Buffer& other) noexcept : storage_(other.storage_), data_(other.data_) {
    if (storage_ != nullptr) storage_->references.fetch_add(1, std::memory_order_relaxed);
  }
  Buffer(Buffer&& other) noexcept
      : storage_(std::exchange(other.storage_, nullptr)), data_(other.data_) {}
  Buffer& operator=(Buffer other) noexcept {
    std::swap(storage_, other.storage_);
    data_ = other.data_;
    return *this;
  }
  ~Buffer() {
    if (storage_ != nullptr) release(storage_);
  }

  /// Uninitialized memory for `count` items of `item_size` bytes, from the pool.
  static Buffer allocate(int64_t count, int64_t item_size = 1) {
    Storage* const storage = new_storage(count, item_size);
    return {storage, reinterpret_cast<std::byte*>(storage) + kHeader};
  }
  /// Someone else's memory, which `owner` keeps alive. Feedmill never writes to it.
  /// `is_frozen` says that they do not either.
  static Buffer borrow(const void* data, std::shared_ptr<const void> owner, bool is_frozen = false);

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(data_);
  }

  Buffer advanced(int64_t bytes) const {
    Buffer result = *this;
    result.data_ += bytes;
    return result;
  }

  /// `*this = other.advanced(bytes)`, with no counting if both point into one allocation already.
  void point_into(const Buffer& other, int64_t bytes) {
    if (storage_ != other.storage_) *this = other;
    data_ = other.data_ + bytes;
  }

  bool is_borrowed() const { return storage_ != nullptr && storage_->capacity == 0; }
  bool is_frozen() const { return storage_ != nullptr && storage_->is_frozen; }

  /// Whether nobody else can see a write to this memory.
  bool is_unique() const {
    return storage_ != nullptr && !is_borrowed() &&
           storage_->references.load(std::memory_order_acquire) == 1;
  }
  /// The bytes of the pool that this handle keeps alive.
  int64_t pinned_bytes() const { return storage_ == nullptr ? 0 : storage_->capacity; }

 private:
  struct Storage {
    std::atomic<int64_t> references;
    int64_t capacity;  // 0 for borrowed memory.
    std::shared_ptr<const void> owner;
    bool is_frozen = false;
    uint32_t home = 0;  // Allocation::home.
  };
  static constexpr int64_t kHeader = 64;  // Keeps the data as well aligned as the allocation.
  static_assert(sizeof(Storage) <= kHeader);

  Buffer(Storage* storage, std::byte* data) : storage_(storage), data_(data) {}
  // A Buffer would come back through memory, which stalls the load that moves it on.
  static Storage* new_storage(int64_t count, int64_t item_size);
  static void release(Storage* storage) noexcept;

  Storage* storage_ = nullptr;
  std::byte* data_ = nullptr;
};

/// `memcpy`. What is too large to stay in cache goes straight to memory, which saves reading what
/// it overwrites.
inline void copy_bytes(const std::byte* from, int64_t bytes, std::byte* to) {
  constexpr int64_t kTooLargeForCache = 8 << 20;
  bytes < kTooLargeForCache ? void(std::memcpy(to, from, bytes)) : stream_bytes(from, bytes, to);
}

/// Copies `bytes` bytes, and may read and write up to Buffer::kSlack more. For short runs of random
/// length, whole chunks beat memcpy's branches.
inline void copy_with_slack(const std::byte* from, int64_t bytes, std::byte* to) {
  if (bytes <= 16) {
    std::memcpy(to, from, 16);
  } else if (bytes > 16 * Buffer::kSlack) {
    copy_bytes(from, bytes, to);
  } else {
    for (int64_t done = 0; done < bytes; done += Buffer::kSlack) {
      std::memcpy(to + done, from + done, Buffer::kSlack);
    }
  }
}

/// Copies `bytes` bytes of `source` from `begin` on to `out`, which is in the pool, and may write
/// up to Buffer::kSlack bytes more.
inline void copy_forward(const Buffer& source, int64_t begin, int64_t bytes, void* out) {
  if (source.is_borrowed()) {
    copy_bytes(source.data() + begin, bytes, static_cast<std::byte*>(out));
  } else {
    copy_with_slack(source.data() + begin, bytes, static_cast<std::byte*>(out));
  }
}

}  // namespace feedmill
