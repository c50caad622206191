#pragma once

#include <cstring>
#include <vector>

#include "feedmill/tensor/array.h"

namespace feedmill {

/// Writes an Array of any dtype from front to back. Everything appended must have its dtype.
class ArrayBuilder {
 public:
  /// With exact expectations, nothing is copied twice.
  explicit ArrayBuilder(DType dtype, int64_t expected_size = 0, int64_t expected_characters = 0);

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }

  /// The values so far, until the next append.
  template <class T>
  const T* data() const {
    return items_.data<T>();
  }

  /// Room for `count` more values of a plain dtype, for the caller to fill.
  template <class T = std::byte>
  T* extend(int64_t count) {
    if (count > capacity_ - size_) grow_items(count);
    return reinterpret_cast<T*>(items_.data() + std::exchange(size_, size_ + count) * item_size_);
  }
  /// Gives back the end of the room that `extend` gave.
  void drop_last(int64_t count) { size_ -= count; }
  /// Room for one more string of `length` bytes, for the caller to fill.
  char* extend_string(int64_t length) {
    char* start = extend_characters(length);
    extend<int64_t>(1)[1] = character_count_;
    return start;
  }

  void append_int64(int64_t value) { *extend<int64_t>(1) = value; }
  void append_string(std::string_view text) {
    text.copy(extend_string(std::ssize(text)), text.size());
  }
  /// Appends `length` of the characters of `strings`, from `begin` on, as one string.
  void append_substring(const Array& strings, int64_t begin, int64_t length) {
    copy_forward(strings.character_buffer(), begin, length, extend_string(length));
  }
  void append_variant(Variant value);
  void append(const Array& source) { append(source, 0, source.size()); }
  void append(const Array& source, int64_t begin, int64_t count) {
    if (!is_plain(dtype_)) return append_objects(source, begin, count);
    copy_forward(source.items(), begin * item_size_, count * item_size_, extend(count));
  }
  /// Appends `source[index]`, `count` times.
  void append_copies(const Array& source, int64_t index, int64_t count);

  /// Leaves the builder unusable.
  Array finish();

 private:
  char* extend_characters(int64_t length) {
    if (length > character_capacity_ - character_count_) grow_characters(length);
    return characters_.data<char>() + std::exchange(character_count_, character_count_ + length);
  }
  void grow_items(int64_t extra);
  void grow_characters(int64_t extra);
  void append_objects(const Array& source, int64_t begin, int64_t count);

  DType dtype_;
  int64_t item_size_;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
  Buffer items_;
  int64_t character_count_ = 0;
  int64_t character_capacity_ = 0;
  Buffer characters_;
  std::vector<Variant> variants_;
};

/// A copy of `values`, which may be any sized range of numbers or strings.
template <class Values>
Array array_of(const Values& values) {
  using T = std::remove_cvref_t<decltype(*std::begin(values))>;
  ArrayBuilder builder(dtype_of<T>(), std::ssize(values));
  for (const T& value : values) {
    if constexpr (dtype_of<T>() == DType::string) {
      builder.append_string(value);
    } else {
      *builder.extend<T>(1) = value;
    }
  }
  return builder.finish();
}

}  // namespace feedmill
