#include "feedmill/runtime/buffer.h"

#include "feedmill/runtime/buffer_pool.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {

Buffer::Storage* Buffer::new_storage(int64_t count, int64_t item_size) {
  const auto [memory, capacity, home] =
      pool_allocate(checked_add(checked_multiply(count, item_size), kHeader + kSlack));
  return new (memory) Storage{1, static_cast<int64_t>(capacity), {}, false, home};
}

Buffer Buffer::borrow(const void* data, std::shared_ptr<const void> owner, bool is_frozen) {
  return {new Storage{1, 0, std::move(owner), is_frozen},
          static_cast<std::byte*>(const_cast<void*>(data))};
}

void Buffer::release(Storage* storage) noexcept {
  // The only owner races with nobody, and a load is far cheaper.
  if (storage->references.load(std::memory_order_acquire) != 1 &&
      storage->references.fetch_sub(1, std::memory_order_acq_rel) != 1)
    return;
  if (storage->capacity == 0) {
    delete storage;
  } else {
    pool_release({storage, static_cast<size_t>(storage->capacity), storage->home});
  }
}

}  // namespace feedmill
