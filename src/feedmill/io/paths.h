#pragma once

#include <string>
#include <vector>

namespace feedmill {

/// The files that paths and glob patterns name, each pattern's in sorted order. A name that exists
/// is never read as a pattern. Throws if one names no file, or names a folder.
std::vector<std::string> expand_paths(const std::vector<std::string>& patterns);

}  // namespace feedmill
