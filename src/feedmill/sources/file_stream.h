#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/sources/file_format.h"

namespace feedmill {

/// The records of the files in order. The I/O threads read and cut them, several files at once, but
/// leave a large plain file to a StripedReader. Whichever task needs them decodes them.
CursorPtr file_stream_cursor(const Pass& pass, const std::shared_ptr<const Files>& files);

}  // namespace feedmill
