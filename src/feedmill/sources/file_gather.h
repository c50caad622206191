#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/sources/file_index.h"

namespace feedmill {

/// The pass's selection of the files' records, read where the index says.
CursorPtr file_gather_cursor(const Pass& pass, std::shared_ptr<const Files> files,
                             std::shared_ptr<const IndexedFiles> indexed);

}  // namespace feedmill
