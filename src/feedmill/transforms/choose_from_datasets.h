#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// For each integer of `choices`, the next element of that dataset. If it has none, this ends, or
/// else goes on to the next choice. The datasets may differ only in their sizes.
Dataset choose_from_datasets(const std::vector<Dataset>& datasets, const Dataset& choices,
                             bool stop_on_empty_dataset = true);

}  // namespace feedmill
