#pragma once

#include <span>
#include <vector>

#include "feedmill/ops/ragged/axis.h"
#include "feedmill/serialization/example_wire.h"
#include "feedmill/tensor/array_builder.h"

// The values that many records hold under each of some keys.

namespace feedmill::example {

/// A list of values for each record or, in a map of feature lists, for each step of each.
struct Lists {
  Array values;
  Axis lists;
  Axis steps;  ///< Only in a map of feature lists.
  /// For each record, 0 if it lacks the key or leaves its kind unset.
  Array is_present;
};

struct Key {
  std::string name;
  DType dtype;
};

/// Reads a fixed set of keys. Safe from many threads.
class ListReader {
 public:
  ListReader(Map map, std::vector<Key> keys);

  /// The lists of each key whose flag in `wanted` is set. Of a key that a record has twice, the
  /// last counts. Throws, naming the key, on values of another dtype.
  std::vector<Lists> read(Array records, const std::vector<bool>& wanted) const;

 private:
  struct Slot {
    uint64_t head = 0;  // The key's first eight bytes.
    uint32_t size = 0;
    uint32_t key = 0;
  };

  /// The key's number, or the number of keys.
  uint32_t find(std::string_view name) const;
  /// Returns how many keys did not get their first choice.
  size_t fill_table();

  Map map_;
  std::vector<Key> keys_;
  std::vector<Slot> table_;
  uint64_t multiplier_ = 0;
  int shift_;
};

}  // namespace feedmill::example
