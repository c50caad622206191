#pragma once

#include "feedmill/transforms/expression_stage.h"
#include "feedmill/transforms/map.h"

namespace feedmill {

/// The operator, called `name` in messages, that calls user code on each element of `input`.
Dataset call_stage(const std::string& name, const Dataset& input, ElementFunction function,
                   const CallOptions& options, Keep keep);

}  // namespace feedmill
