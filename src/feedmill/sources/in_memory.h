#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// The indexable source of `rows`, which were made from `origin`. States are tied to the latter.
Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows);

/// A block that shares the element's memory.
Block one_row(const Element& element);

}  // namespace feedmill
