#pragma once

#include <string>

#include "feedmill/tensor/column.h"

// One column of a block file, as one zstd frame. docs/storage.md specifies it.
namespace feedmill {

/// Appends the frame. Requires at least one row, and no variants.
void encode_column(const Column& column, std::string& out);

/// The length of the frame that `bytes` start with.
size_t frame_size(std::string_view bytes);

/// The bytes that consecutive frames say they hold.
int64_t content_size(std::string_view frames);

/// Throws unless the frame holds that many valid rows of the spec, whose rank must be known.
Column decode_column(std::string_view frame, const Spec& spec, int64_t rows);

}  // namespace feedmill
