#pragma once

#include "feedmill/engine/dataset.h"

// Datasets whose elements come from several others, which may differ only in their sizes.
namespace feedmill {

struct SampleOptions {
  std::vector<double> weights = {};  ///< Equal by default. They need not add up to 1.
  std::optional<int64_t> seed = {};
  bool stop_on_empty_dataset = false;  ///< Else the others share the weight of one that has ended.
  bool rerandomize_each_iteration = false;
};

Dataset sample_from_datasets(const std::vector<Dataset>& datasets,
                             const SampleOptions& options = {});

/// For each integer of `choices`, the next element of that dataset. If it has none, this ends, or
/// else goes on to the next choice.
Dataset choose_from_datasets(const std::vector<Dataset>& datasets, const Dataset& choices,
                             bool stop_on_empty_dataset = true);

}  // namespace feedmill
