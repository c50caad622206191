#pragma once

#include <map>

#include "feedmill/io/file_system.h"
#include "feedmill/io/http_connection.h"

namespace feedmill {

struct HttpResponse {
  unsigned status;
  std::map<std::string, std::string> fields;  ///< By their names in lower case.
  int64_t length;                             ///< Negative if only the body's end tells.
  StreamPtr body;

  /// Empty if there is none.
  std::string field(const std::string& name) const {
    return fields.contains(name) ? fields.at(name) : "";
  }
};

/// Sends the request and reads the header. The connection is kept once the body has been read.
HttpResponse ask(std::unique_ptr<Connection> connection, std::string_view request,
                 const Patience& patience);

/// What the response to a request for the bytes from `begin` on holds. Throws if that is not them.
RemotePart part_of(HttpResponse response, int64_t begin);

}  // namespace feedmill
