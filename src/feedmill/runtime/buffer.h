#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>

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
  static Buffer allocate(int64_t count, int64_t item_size = 1);
  /// Someone else's memory, which `owner` keeps alive. Feedmill never writes to it.
  static Buffer borrow(const void* data, std::shared_ptr<const void> owner);

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(data_);
  }

  Buffer advanced(int64_t bytes) const {
    Buffer result = *this;
    result.data_ += bytes;
    return result;
  }

  bool is_borrowed() const { return storage_ != nullptr && storage_->capacity == 0; }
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
  };

  Buffer(Storage* storage, std::byte* data) : storage_(storage), data_(data) {}
  static void release(Storage* storage) noexcept;

  Storage* storage_ = nullptr;
  std::byte* data_ = nullptr;
};

/// Copies `bytes` bytes of `source` from `begin` on to `out`, which is in the pool, and may write
/// up to Buffer::kSlack bytes more. For short runs of random length, whole chunks beat memcpy's
/// branches.
inline void copy_forward(const Buffer& source, int64_t begin, int64_t bytes, void* out) {
  const std::byte* from = source.data() + begin;
  auto* to = static_cast<std::byte*>(out);
  if (bytes > 16 * Buffer::kSlack || source.is_borrowed()) {
    std::memcpy(to, from, bytes);
  } else if (bytes <= 16) {
    std::memcpy(to, from, 16);
  } else {
    for (int64_t done = 0; done < bytes; done += Buffer::kSlack) {
      std::memcpy(to + done, from + done, Buffer::kSlack);
    }
  }
}

}  // namespace feedmill
