#pragma once

#include <functional>

#include "feedmill/io/input_stream.h"

namespace feedmill {

/// Gets the first bytes of a file that starts like compressed data, and says whether it is plain
/// all the same. Magic numbers are short, and only the reader knows what else they could be.
using IsPlain = std::function<bool(std::string_view head)>;

/// For text, and for bytes of any kind.
bool is_plain_text(std::string_view head);
bool is_plain_binary(std::string_view head);

/// "gzip", "zlib" or "zstd", or "" for a plain file. Throws for a compression that cannot be read.
std::string_view compression_of(PeekableStream& file, const IsPlain& is_plain);

/// The content of all members or frames, with their checksums verified.
StreamPtr decompressed(StreamPtr file, std::string_view compression);

}  // namespace feedmill
