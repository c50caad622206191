#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace feedmill {

/// Bit `i % 8` of byte `i / 8` tells whether `text[i]` is ASCII white space. Zeros follow, so that
/// eight bytes can be read from any byte that has a bit of the text.
std::vector<uint8_t> space_bits(std::string_view text);

}  // namespace feedmill
