#pragma once

#include <stop_token>

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/user_code.h"

namespace feedmill {

/// Gives the next element, or nothing at the end. An exception takes the place of one element.
using Generator = std::function<std::optional<Element>()>;

struct GeneratorOptions {
  /// Without it, the first element fixes the structure, the dtypes and the ranks.
  std::optional<ElementSpec> output_signature = {};
  CallScope scope = {};
};

/// The elements of a generator, which `start` makes anew for each pass, on a thread of its own. One
/// that blocks should return once `stop` is requested. A restore reads it again from its start, so
/// it must give the same elements each time.
Dataset from_generator(std::function<Generator(std::stop_token stop)> start,
                       const GeneratorOptions& options = {});

}  // namespace feedmill
