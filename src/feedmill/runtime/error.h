#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <string_view>

namespace feedmill {

enum class ErrorKind : uint8_t {
  argument,      ///< An argument has a bad value, or a call is not allowed now.
  type,          ///< An argument or element has the wrong kind, dtype or structure.
  data,          ///< The data is malformed.
  missing_file,  ///< A path or pattern names no file.
};

/// Where in a file a record starts. `path` outlives all blocks.
struct Origin {
  const std::string* path = nullptr;
  int64_t record = 0;  ///< Counted from 0 in each file.
  int64_t offset = 0;  ///< In bytes, after decompression; negative where there is none.
  int64_t line = 0;    ///< Counted from 1, and 0 in a file that is not text.
};

/// What Feedmill throws about arguments and data. What the host refuses, such as a write to a full
/// disk, a descriptor or a thread, is a std::system_error or std::bad_alloc. That says nothing
/// about the data, and so is never skipped or remembered.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message) : kind_(kind), message_(std::move(message)) {}

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorKind kind() const { return kind_; }
  const std::optional<std::string>& path() const { return path_; }
  std::optional<int64_t> record() const { return record_; }
  std::optional<int64_t> offset() const { return offset_; }

  /// Puts `context` in front of the message.
  void add_context(std::string_view context);
  /// Blames one element of an operator's input, which turns a bad argument into bad data.
  void blame_element(std::string_view operator_name, int64_t position);
  void set_origin(const Origin& origin);
  void set_path(std::string path) { path_ = std::move(path); }

 private:
  ErrorKind kind_;
  std::string message_;
  std::optional<std::string> path_;
  std::optional<int64_t> record_;
  std::optional<int64_t> offset_;
};

template <class... Args>
Error argument_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::argument, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error type_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::type, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
Error data_error(fmt::format_string<Args...> format, Args&&... args) {
  return {ErrorKind::data, fmt::format(format, std::forward<Args>(args)...)};
}

/// Calls `body`, and puts `context` in front of the message of any Error that it throws.
template <class Body>
decltype(auto) with_context(std::string_view context, const Body& body) {
  try {
    return body();
  } catch (Error& error) {
    error.add_context(context);
    throw;
  }
}

/// `text` for a message: quoted, escaped and cut to a readable length.
std::string quote(std::string_view text, size_t longest = 80);

}  // namespace feedmill
