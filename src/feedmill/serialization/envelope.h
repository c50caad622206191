#pragma once

#include <string>
#include <string_view>

#include "feedmill/runtime/error.h"
#include "feedmill/serialization/wire.h"

namespace feedmill {

/// What surrounds a stored message: a magic word and a version before it, and a checksum after.
struct Envelope {
  std::string_view magic;
  uint8_t version;
  std::string_view subject;  ///< For errors, as "the state".

  /// What to append the message to.
  std::string header() const { return std::string(magic) + static_cast<char>(version); }
  static std::string sealed(std::string header_and_message);

  /// Throws if the bytes could hold a field that is too long for protobuf, which protozero would
  /// cut.
  void check_size(std::string_view bytes) const {
    if (bytes.size() >> 32 != 0)
      throw data_error("{} would take {} bytes, and its format holds less than 4 GiB", subject,
                       bytes.size());
  }
  /// The message. Throws, naming the cause, on bytes that are damaged or too new.
  std::string_view open(std::string_view bytes) const;
  Error damaged(std::string_view cause) const {
    return data_error("{} is damaged: {}", subject, cause);
  }
};

}  // namespace feedmill
