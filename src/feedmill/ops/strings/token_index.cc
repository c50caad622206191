#include "feedmill/ops/strings/token_index.h"

#include <algorithm>
#include <bit>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

using Key = std::array<uint64_t, 2>;

constexpr size_t kLongestShort = sizeof(Key) - 1;

/// Requires memory from the pool. The key of a longer string says only that it is that.
Key key_of(std::string_view text) {
  static constexpr std::array<uint64_t, 4> kMasks = {~uint64_t{0}, ~uint64_t{0}, 0, 0};
  const size_t size = std::min(text.size(), kLongestShort + 1);
  Key key;
  Key mask;
  std::memcpy(key.data(), text.data(), sizeof(key));
  std::memcpy(mask.data(), reinterpret_cast<const char*>(&kMasks[2]) - size, sizeof(mask));
  return {key[0] & mask[0], (key[1] & mask[1] & ~uint64_t{0} >> 8) | size << 56};
}

uint64_t hash_of(const Key& key) {
  return (key[0] + std::rotl(key[1] * 0xbf58476d1ce4e5b9, 31)) * 0x9e3779b97f4a7c15;
}

}  // namespace

TokenIndex::TokenIndex(const Array& tokens)
    : slots_(std::bit_ceil(std::clamp<size_t>(3 * tokens.size(), 2, 1 << 20))),
      shift_(std::countl_zero(slots_.size()) + 1) {
  all_.reserve(tokens.size());
  for (int64_t place = 0; place < tokens.size(); ++place) {
    const std::string_view token = tokens.string_at(place);
    if (const auto [earlier, is_new] = all_.emplace(token, place); !is_new)
      throw data_error("the token {} is both number {} and number {}, counted from 1", quote(token),
                       earlier->second + 1, place + 1);
    if (token.size() > kLongestShort) continue;
    Slot& slot = slots_[hash_of(key_of(token)) >> shift_];
    slot = slot.place == kAbsent ? Slot{key_of(token), place} : Slot{slot.key, slot.place, true};
  }
}

void TokenIndex::find(const Array& given, int64_t* places) const {
  const Array strings = given.character_buffer().is_borrowed() ? given.copy() : given;
  const Slot* const slots = slots_.data();
  const int shift = shift_;
  const int64_t* const offsets = strings.data<int64_t>();
  const char* const characters = strings.characters();
  const auto text_at = [&](int64_t i) {
    return std::string_view(characters + offsets[i], offsets[i + 1] - offsets[i]);
  };
  // In steps, so that the slots are on their way when they are needed, and no rare case stalls the
  // rest.
  constexpr int64_t kStep = 64;
  std::array<Key, kStep> keys;
  std::array<const Slot*, kStep> found;
  std::array<int64_t, kStep> undecided;
  for (int64_t first = 0; first < strings.size(); first += kStep) {
    const int64_t count = std::min(kStep, strings.size() - first);
    for (int64_t i = 0; i < count; ++i) {
      const Key key = keys[i] = key_of(text_at(first + i));
      __builtin_prefetch(found[i] = &slots[hash_of(key) >> shift]);
    }
    size_t left = 0;
    for (int64_t i = 0; i < count; ++i) {
      const auto differs = static_cast<int64_t>(
          ((found[i]->key[0] ^ keys[i][0]) | (found[i]->key[1] ^ keys[i][1])) != 0);
      places[first + i] = found[i]->place | -differs;
      undecided[left] = first + i;
      left += (differs & static_cast<int64_t>(found[i]->is_contested)) |
              static_cast<int64_t>(keys[i][1] >> 56 > kLongestShort);
    }
    for (const int64_t i : std::span(undecided).first(left)) {
      const auto token = all_.find(text_at(i));
      places[i] = token != all_.end() ? token->second : kAbsent;
    }
  }
}

}  // namespace feedmill
