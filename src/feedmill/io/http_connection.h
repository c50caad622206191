#pragma once

#include <memory>
#include <span>
#include <stop_token>
#include <string>

namespace feedmill {

/// Where a connection goes, and whom it trusts.
struct Endpoint {
  std::string host;
  std::string port;
  bool is_secure;
  std::string ca_file;

  bool operator==(const Endpoint&) const = default;
};

/// How long a call may wait for the other side.
struct Patience {
  double seconds;
  std::stop_token stop;
};

/// TCP, or TLS with the certificate and the host name checked. Calls block, and throw an
/// Interruption where another try could help, or std::system_error if the host has no socket.
class Connection {
 public:
  Connection(Endpoint endpoint, const Patience& patience);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// One that was kept for this endpoint, or null. The server may have closed it since.
  static std::unique_ptr<Connection> reuse(const Endpoint& endpoint);
  static void keep(std::unique_ptr<Connection> connection);

  void write(std::string_view bytes, const Patience& patience);
  /// Gives 0 once the other side has closed.
  size_t read(std::span<char> into, const Patience& patience);

 private:
  struct Socket;
  Endpoint endpoint_;
  std::unique_ptr<Socket> socket_;
};

}  // namespace feedmill
