#pragma once

#include "feedmill/io/input_stream.h"

namespace feedmill {

/// Whether that names another encoding than UTF-8. Throws if iconv does not know it.
bool needs_transcoding(const std::string& encoding);

/// The text as UTF-8.
StreamPtr transcoded(StreamPtr text, const std::string& encoding);

}  // namespace feedmill
