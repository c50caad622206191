#pragma once

#include <string>
#include <vector>

#include "feedmill/tensor/column.h"

// One column of a block file, as one zstd frame. docs/storage.md specifies it.
namespace feedmill {

/// Appends the frame. Requires at least one row, and no variants.
void encode_column(const Column& column, std::string& out);

struct ColumnFrame {
  std::string_view bytes;
  int64_t content_size;  ///< As it claims.
};

/// Throws unless the bytes are whole frames.
std::vector<ColumnFrame> frames_in(std::string_view bytes);

/// Throws unless the frame holds that many valid rows of the spec, whose rank must be known.
Column decode_column(const ColumnFrame& frame, const Spec& spec, int64_t rows);

}  // namespace feedmill
