#pragma once

#include "feedmill/transforms/row_function.h"

namespace feedmill {

struct ResampleOptions {
  /// The input's share of each class. By default it is estimated from the elements so far.
  std::vector<double> initial_dist = {};
  std::optional<int64_t> seed = {};
};

/// Drops elements at random, so that the classes come in the shares of `target_dist`. The elements
/// are tuples of the class and the input's element.
Transform rejection_resample(const RowFunction& class_func, const std::vector<double>& target_dist,
                             const ResampleOptions& options = {});

}  // namespace feedmill
