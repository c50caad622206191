#pragma once

#include "feedmill/engine/pass.h"
#include "feedmill/serialization/arrow_import.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// Rows of a batch, as the pass's elements from `position` on. Those that cannot be imported fail.
/// `origin` is that of the batch's first row, if it has a path.
Block import_rows(const Pass& pass, const ArrowImporter& importer, const ArrowBatch& batch,
                  int64_t first, int64_t count, int64_t position, const Origin& origin = {});

}  // namespace feedmill
