#pragma once

#include "feedmill/io/input_stream.h"

namespace feedmill {

/// Whether the first four bytes of a file start a zstd frame or a skippable one.
bool starts_like_zstd(std::string_view head);

/// The content of all frames, one after the other.
std::unique_ptr<InputStream> decompress_zstd(std::unique_ptr<InputStream> compressed);

}  // namespace feedmill
