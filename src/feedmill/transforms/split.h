#pragma once

#include <vector>

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Disjoint datasets that hold every element between them, and are the same in every epoch and
/// process. The fractions add up to 1. The parts of indexable input have exact sizes, a random
/// order, and are indexable. Those of other input keep its order, and have their sizes only on
/// average. Input whose order can change is refused, since its parts would overlap.
std::vector<Dataset> split(const Dataset& input, const std::vector<double>& fractions,
                           int64_t seed);

}  // namespace feedmill
