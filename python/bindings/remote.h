#pragma once

#include "feedmill/io/file_system.h"
#include "interpreter.h"

namespace feedmill::python {

/// How a reader reaches URLs.
struct Remote {
  FileSystemPtr file_system;  ///< Null for each scheme's default.
};

std::vector<std::string> to_paths(nb::handle paths);

/// Runs calls into the package's own Python on any thread. The DataErrors that they raise become
/// the engine's, which can then say where they happened.
void call_package(const std::function<void()>& calls);

}  // namespace feedmill::python
