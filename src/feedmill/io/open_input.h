#pragma once

#include "feedmill/io/decompress.h"
#include "feedmill/io/file_system.h"
#include "feedmill/io/local_file.h"

namespace feedmill {

struct InputOptions {
  FileSystemPtr file_system = {};  ///< For a URL, in place of its scheme's default.
  IsPlain is_plain = is_plain_text;
  std::string encoding = {};  ///< Of text that is to be given as UTF-8.
};

struct Input {
  StreamPtr content;
  std::string_view compression = {};
  FileStamp stamp = {};      ///< Of a local file.
  std::string version = {};  ///< Of a remote one.
};

/// A file, pipe or URL as it is stored.
Input open_stored(const std::string& path, const FileSystemPtr& file_system,
                  const std::stop_token& stop);

/// Its content, decompressed if its first bytes say so.
Input open_input(const std::string& path, const InputOptions& options, const std::stop_token& stop);

/// Calls `body`, and makes any Error that it throws name the file.
template <class Body>
decltype(auto) with_path(const std::string& path, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.set_path(printable(path));
    error.add_context(printable(path));
    throw;
  }
}

}  // namespace feedmill
