#pragma once

#include <string>
#include <string_view>

// Telling what a file holds, so that one of the wrong format gets a message that says so.

namespace feedmill {

/// As "a Parquet file", from the first bytes; empty if they show nothing.
std::string describe_content(std::string_view head);

/// Throws if the first bytes of a file are not text.
void expect_text(std::string_view head);

bool is_utf8_text(std::string_view text);
/// Throws, naming `encoding`, unless the text is UTF-8.
void expect_utf8_text(std::string_view text);

}  // namespace feedmill
