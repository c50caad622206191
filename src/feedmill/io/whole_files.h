#pragma once

#include <stop_token>

#include "feedmill/tensor/array.h"

namespace feedmill {

/// A string for each file or URL, with its bytes as they are stored. Blocks.
Array read_files(const Array& paths, int64_t max_bytes, const std::stop_token& stop);

}  // namespace feedmill
