#pragma once

#include <string>
#include <vector>

#include "feedmill/io/file_system.h"

namespace feedmill {

/// The files that paths, URLs and glob patterns name, each pattern's in sorted order. A name that
/// exists is never read as a pattern. Throws if one names no file, or names a folder.
std::vector<std::string> expand_paths(const std::vector<std::string>& patterns,
                                      const FileSystemPtr& file_system = {});

/// Text that tells most changes to the files: each one's name and size, and the first bytes of
/// some. It holds no folders or times, so it stays the same where the files are copied to.
std::string describe_files(const std::vector<std::string>& paths);

/// Text that tells any change to the files as they are now: each one's path, size and times.
std::string stamp_files(const std::vector<std::string>& paths,
                        const FileSystemPtr& file_system = {});

/// A printable copy that lives as long as the process, as an Origin needs. Equal paths share one.
const std::string* lasting_path(const std::string& path);

}  // namespace feedmill
