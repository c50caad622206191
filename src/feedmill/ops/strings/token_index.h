#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <vector>

#include "feedmill/tensor/array.h"

namespace feedmill {

/// Finds the places of strings among some tokens, which must outlive the index.
class TokenIndex {
 public:
  static constexpr int64_t kAbsent = -1;

  /// Throws if a token stands twice.
  explicit TokenIndex(const Array& tokens);

  void find(const Array& strings, int64_t* places) const;

 private:
  // Most tokens fit in two words with their length. Each has one slot to look in, which the first
  // to come takes, so that no branch depends on a string's length or on whether it is found.
  struct alignas(32) Slot {
    std::array<uint64_t, 2> key = {0, ~uint64_t{0}};
    int64_t place = kAbsent;
    bool is_contested = false;
  };

  std::vector<Slot> slots_;
  int shift_;
  boost::unordered_flat_map<std::string_view, int64_t> all_;
};

}  // namespace feedmill
