#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace feedmill {

struct Seed {
  uint64_t value;
  bool was_drawn;  ///< Then saved states carry it.

  static Seed given_or_drawn(std::optional<int64_t> given);
  /// For an operator's arguments: a drawn seed is no part of what the pipeline is.
  std::string describe() const { return was_drawn ? "unseeded" : std::to_string(value); }
};

}  // namespace feedmill
