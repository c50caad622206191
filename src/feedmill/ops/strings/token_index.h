#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "feedmill/ops/random/hash.h"
#include "feedmill/tensor/array.h"

namespace feedmill {

/// Finds the place of a string among some tokens, which must outlive the index.
class TokenIndex {
 public:
  static constexpr int64_t kAbsent = -1;

  /// Returns the place of an equal token that came before, or kAbsent.
  int64_t add(const Array& tokens, int64_t place) {
    const std::string_view token = tokens.string_at(place);
    const int64_t first = is_short(token)
                              ? short_.emplace(short_key(tokens, place), place).first->second
                              : long_.emplace(token, place).first->second;
    return first == place ? kAbsent : first;
  }

  int64_t find(const Array& strings, int64_t index) const {
    const auto place_in = [](const auto& map, const auto& key) {
      const auto found = map.find(key);
      return found == map.end() ? kAbsent : found->second;
    };
    const std::string_view text = strings.string_at(index);
    return is_short(text) ? place_in(short_, short_key(strings, index)) : place_in(long_, text);
  }

 private:
  // Most tokens fit in two words with their length, and then no branch depends on that length.
  using ShortKey = __uint128_t;
  struct ShortHash {
    using is_avalanching = void;
    size_t operator()(ShortKey key) const {
      return scramble(static_cast<uint64_t>(key) +
                      static_cast<uint64_t>(key >> 64) * 0x9e3779b97f4a7c15);
    }
  };

  static bool is_short(std::string_view text) { return text.size() < sizeof(ShortKey); }

  static ShortKey short_key(const Array& strings, int64_t index) {
    const int64_t* offsets = strings.data<int64_t>() + index;
    const int64_t length = offsets[1] - offsets[0];
    std::array<ShortKey, 1 + Buffer::kSlack / sizeof(ShortKey)> bytes;
    bytes[0] = 0;
    copy_forward(strings.character_buffer(), offsets[0], length, bytes.data());
    return ((bytes[0] << 8) << (8 * (15 - length))) | length;
  }

  boost::unordered_flat_map<ShortKey, int64_t, ShortHash> short_;
  boost::unordered_flat_map<std::string_view, int64_t> long_;
};

}  // namespace feedmill
