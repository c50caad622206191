#pragma once

#include "feedmill/io/lines.h"
#include "feedmill/sources/file_format.h"

// What the formats of text files have in common.

namespace feedmill {

/// The options to open text in that encoding with.
InputOptions text_input(const std::string& encoding);

/// The start of a file whose records are lines. `decoder` gets their terminator.
using LineDecoder =
    std::function<Columns(const Array& framed, char terminator, WantedFields wanted)>;
std::function<FileStart(RecordReader&)> start_of_lines(const LineSyntax& syntax,
                                                       const LineDecoder& decoder);

}  // namespace feedmill
