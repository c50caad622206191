#pragma once

#include "feedmill/engine/nested.h"
#include "feedmill/transforms/map.h"

namespace feedmill {

struct InterleaveOptions {
  int64_t cycle_length = 16;  ///< How many datasets are open at once.
  int64_t block_length = 1;   ///< How many elements each gives in its turn.
  CallOptions calls = {};     ///< For the function.
};

/// The elements of the datasets that the function gives, in tf.data's order. The open ones are read
/// in parallel. Their first element fixes the structure, dtypes and ranks.
Transform interleave(DatasetFunction function, const InterleaveOptions& options = {});

/// One dataset after the other.
Transform flat_map(DatasetFunction function, const CallOptions& options = {});

/// `interleave` for an input whose elements are datasets, under the given name.
Dataset flattened(std::string name, const Dataset& datasets, int64_t cycle_length = 1,
                  int64_t block_length = 1);

/// The helper of `flattened` that calls a function which gives a dataset as a value.
Dataset datasets_of(const std::string& name, const Dataset& input, ElementFunction function,
                    const CallOptions& options);

}  // namespace feedmill
