#pragma once

#include <string>

#include "feedmill/engine/checkpoint.h"
#include "feedmill/engine/dataset.h"

namespace feedmill {

/// What an iterator saves. docs/resume.md specifies its bytes.
struct State {
  uint64_t epoch = 0;
  std::vector<uint64_t> drawn_seeds = {};
  Checkpoint next = {};
};

std::string encode_state(const State& state, const Dataset& dataset);

/// Throws, naming the cause, on bytes that are damaged, too new, or from another pipeline.
State decode_state(std::string_view bytes, const Dataset& dataset);

}  // namespace feedmill
