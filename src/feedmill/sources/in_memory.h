#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/node.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// The indexable source of `rows`.
Operator source_of(std::string name, ElementSpec spec, Block rows);

/// The same for rows that were made from `origin`, to which states and caches are then tied.
Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows);

/// A block that shares the element's memory.
Block one_row(const Element& element);

}  // namespace feedmill
