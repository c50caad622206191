#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct SampleOptions {
  std::vector<double> weights = {};  ///< Equal by default. They need not add up to 1.
  std::optional<int64_t> seed = {};
  bool stop_on_empty_dataset = false;  ///< Else the others share the weight of one that has ended.
  bool rerandomize_each_iteration = false;
};

/// Each element is the next of a dataset that is drawn by its weight. They may differ only in their
/// sizes.
Dataset sample_from_datasets(const std::vector<Dataset>& datasets,
                             const SampleOptions& options = {});

}  // namespace feedmill
