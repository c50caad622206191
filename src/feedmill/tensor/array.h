#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "feedmill/runtime/buffer.h"
#include "feedmill/tensor/dtype.h"

namespace feedmill {

/// A flat run of values of one dtype. The items of a string array are `size + 1` offsets into its
/// characters. Copies and slices share memory, so only an array's maker may write to it.
class Array {
 public:
  Array() = default;
  Array(DType dtype, int64_t size, Buffer items, Buffer characters = {})
      : dtype_(dtype), size_(size), items_(std::move(items)), characters_(std::move(characters)) {}

  /// Uninitialized values. Requires a plain dtype.
  static Array allocate(DType dtype, int64_t size) {
    return {dtype, size, Buffer::allocate(size, item_size(dtype))};
  }
  /// One zero, empty string or empty variant.
  static Array zero(DType dtype);

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }
  const Buffer& items() const { return items_; }
  const Buffer& character_buffer() const { return characters_; }
  const char* characters() const { return characters_.data<char>(); }
  int64_t nbytes() const {
    const int64_t text = dtype_ == DType::string ? data<int64_t>()[size_] - data<int64_t>()[0] : 0;
    return size_ * item_size(dtype_) + text;
  }
  /// The bytes of the pool that it keeps alive.
  int64_t pinned_bytes() const { return items_.pinned_bytes() + characters_.pinned_bytes(); }

  template <class T = std::byte>
  const T* data() const {
    return items_.data<T>();
  }
  template <class T = std::byte>
  T* mutable_data() {
    return items_.data<T>();
  }
  std::string_view string_at(int64_t index) const {
    const int64_t* offset = data<int64_t>() + index;
    return {characters() + offset[0], static_cast<size_t>(offset[1] - offset[0])};
  }

  Array slice(int64_t begin, int64_t count) const {
    return {dtype_, count, items_.advanced(begin * item_size(dtype_)), characters_};
  }
  /// `*this = whole.slice(begin, count)`, but quicker if this is another slice of it.
  void become_slice(const Array& whole, int64_t begin, int64_t count) {
    dtype_ = whole.dtype_;
    size_ = count;
    items_.point_into(whole.items_, begin * item_size(dtype_));
    characters_.point_into(whole.characters_, 0);
  }
  /// The same values in memory of their own.
  Array copy() const;

 private:
  DType dtype_ = DType::float32;
  int64_t size_ = 0;
  Buffer items_;
  Buffer characters_;
};

/// The values of an int64 array.
inline std::span<const int64_t> integers_of(const Array& array) {
  return {array.data<int64_t>(), static_cast<size_t>(array.size())};
}

/// `count` consecutive values or rows of one of several sources.
struct Range {
  int64_t source;
  int64_t begin;
  int64_t count;
};

/// Copies the ranges, in order, into a new array: gather and concatenate in one. Requires at least
/// one source, and one dtype.
Array join(std::span<const Array* const> sources, std::span<const Range> ranges);

}  // namespace feedmill
