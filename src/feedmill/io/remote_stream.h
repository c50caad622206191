#pragma once

#include "feedmill/io/remote_range.h"

namespace feedmill {

/// A whole remote file, or some of it. It reads from one response for as long as that is fast
/// enough, and else from several range requests that run ahead at once. Makes the first request,
/// which sets what `file` tells of its size and version.
StreamPtr open_remote(RemoteFile& file, int64_t begin, int64_t end, const std::stop_token& stop);

}  // namespace feedmill
