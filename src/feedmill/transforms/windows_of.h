#pragma once

#include "feedmill/tensor/block.h"

namespace feedmill {

/// For each group of the rows, a scalar that is the dataset of those rows.
Column windows_of(ElementSpec spec, Block rows, const Layout& groups);

}  // namespace feedmill
