#pragma once

#include <string>
#include <vector>

namespace feedmill {

/// The files that paths and glob patterns name, each pattern's in sorted order. A name that exists
/// is never read as a pattern. Throws if one names no file, or names a folder.
std::vector<std::string> expand_paths(const std::vector<std::string>& patterns);

/// Text that tells most changes to the files: each one's name and size, and the first bytes of
/// some. It holds no folders or times, so it stays the same where the files are copied to.
std::string describe_files(const std::vector<std::string>& paths);

}  // namespace feedmill
