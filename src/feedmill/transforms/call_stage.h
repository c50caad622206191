#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

enum class Keep : uint8_t {
  result,
  input_and_result,  ///< As a tuple of the two.
};

/// The operator, called `name` in messages, that calls user code on each element of `input`.
Dataset call_stage(const std::string& name, const Dataset& input, ElementFunction function,
                   const CallOptions& options, Keep keep);

}  // namespace feedmill
