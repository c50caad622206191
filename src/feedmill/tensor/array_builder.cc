#include "feedmill/tensor/array_builder.h"

#include <algorithm>

#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

Buffer reallocated(const Buffer& old, int64_t used_bytes, int64_t count, int64_t item_size) {
  Buffer larger = Buffer::allocate(count, item_size);
  std::copy_n(old.data(), used_bytes, larger.data());
  return larger;
}

template <class Word>
void fill_words(std::byte* out, const std::byte* value, int64_t count) {
  Word word;
  std::memcpy(&word, value, sizeof(Word));
  if (word == 0) {
    std::memset(out, 0, count * sizeof(Word));
  } else {
    std::fill_n(reinterpret_cast<Word*>(out), count, word);
  }
}

}  // namespace

ArrayBuilder::ArrayBuilder(DType dtype, int64_t expected_size, int64_t expected_characters)
    : dtype_(dtype), item_size_(item_size(dtype)) {
  if (dtype == DType::variant) return;
  capacity_ = expected_size;
  const bool strings = dtype == DType::string;
  items_ = Buffer::allocate(checked_add(capacity_, strings ? 1 : 0), item_size_);
  if (strings) {
    *items_.data<int64_t>() = 0;
    character_capacity_ = expected_characters;
    characters_ = Buffer::allocate(character_capacity_);
  }
}

void ArrayBuilder::grow_items(int64_t extra) {
  const int64_t first_offset = dtype_ == DType::string ? 1 : 0;
  const int64_t capacity = std::max(checked_add(size_, extra), 2 * capacity_);
  items_ = reallocated(items_, (size_ + first_offset) * item_size_,
                       checked_add(capacity, first_offset), item_size_);
  capacity_ = capacity;
}

void ArrayBuilder::grow_characters(int64_t extra) {
  const int64_t capacity = std::max(checked_add(character_count_, extra), 2 * character_capacity_);
  characters_ = reallocated(characters_, character_count_, capacity, 1);
  character_capacity_ = capacity;
}

void ArrayBuilder::append_variant(Variant value) {
  variants_.push_back(std::move(value));
  ++size_;
}

void ArrayBuilder::append_objects(const Array& source, int64_t begin, int64_t count) {
  if (dtype_ == DType::variant) {
    for (int64_t i = 0; i < count; ++i) append_variant(source.data<Variant>()[begin + i]);
    return;
  }
  const int64_t* offsets = source.data<int64_t>() + begin;
  const int64_t shift = character_count_ - offsets[0];
  const int64_t length = offsets[count] - offsets[0];
  char* const characters = extend_characters(length);
  if (length > 2 * Buffer::kSlack) {
    std::memcpy(characters, source.characters() + offsets[0], length);
  } else {
    copy_forward(source.character_buffer(), offsets[0], length, characters);
  }
  auto* out = extend<int64_t>(count);
  for (int64_t i = 1; i <= count; ++i) out[i] = offsets[i] + shift;
}

void ArrayBuilder::append_copies(const Array& source, int64_t index, int64_t count) {
  const std::byte* value = source.data() + index * item_size_;
  switch (is_plain(dtype_) ? item_size_ : 0) {
    case 1:
      return fill_words<uint8_t>(extend(count), value, count);
    case 2:
      return fill_words<uint16_t>(extend(count), value, count);
    case 4:
      return fill_words<uint32_t>(extend(count), value, count);
    case 8:
      return fill_words<uint64_t>(extend(count), value, count);
    default:
      for (int64_t i = 0; i < count; ++i) append(source, index, 1);
  }
}

Array ArrayBuilder::finish() {
  if (dtype_ == DType::variant) {
    const auto owner = std::make_shared<std::vector<Variant>>(std::move(variants_));
    items_ = Buffer::borrow(owner->data(), owner);
  }
  return {dtype_, size_, std::move(items_), std::move(characters_)};
}

}  // namespace feedmill
