#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/dataset.h"

namespace feedmill {

/// The elements that `save` wrote. It is indexable, and reads the file that the path names now.
Dataset load(const std::string& path);

class BlockFile;

/// One pass over an open file.
CursorPtr block_file_cursor(const Pass& pass, const std::shared_ptr<const BlockFile>& file);

}  // namespace feedmill
