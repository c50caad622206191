#include "feedmill/io/http_connection.h"

#include <boost/asio/connect.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>

#include "feedmill/io/file_system.h"
#include "feedmill/io/input_stream.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

struct Shared {
  std::mutex mutex;
  std::map<std::string, asio::ssl::context> contexts;
  std::deque<std::pair<Clock::time_point, std::unique_ptr<Connection>>> idle;
};

asio::ssl::context& tls_context(std::string ca_file) {
  // OpenSSL's own default is the folder of the distribution that built it, which a wheel leaves.
  for (const char* bundle : {"/etc/ssl/certs/ca-certificates.crt",
                             "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}) {
    const char* chosen = std::getenv("SSL_CERT_FILE");
    if (std::error_code ignored;
        ca_file.empty() && (chosen != nullptr || std::filesystem::exists(bundle, ignored)))
      ca_file = chosen != nullptr ? chosen : bundle;
  }
  auto& shared = per_process<Shared>();
  const std::lock_guard lock(shared.mutex);
  if (const auto found = shared.contexts.find(ca_file); found != shared.contexts.end())
    return found->second;
  asio::ssl::context context(asio::ssl::context::tls_client);
  context.set_verify_mode(asio::ssl::verify_peer);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  error_code error;
  ca_file.empty() ? context.set_default_verify_paths(error)
                  : context.load_verify_file(ca_file, error);
  if (error) throw data_error("cannot load the certificates in {}: {}", ca_file, error.message());
  return shared.contexts.emplace(ca_file, std::move(context)).first->second;
}

}  // namespace

struct Connection::Socket {
  /// Starts an operation, whose handler is to be `done`, and waits for it.
  template <class Start>
  error_code await(const Patience& patience, std::string_view what, const Start& start) {
    std::optional<error_code> result;
    start([&](const error_code& error, const auto&...) { result = error; });
    const auto deadline = Clock::now() + std::chrono::duration<double>(patience.seconds);
    context.restart();
    while (!result && Clock::now() < deadline && !patience.stop.stop_requested())
      context.run_one_for(std::chrono::milliseconds(20));
    if (result) return *result;
    error_code ignored;
    resolver.cancel();
    plain.close(ignored);
    context.run();
    if (patience.stop.stop_requested()) throw cancelled_read();
    throw Interruption(fmt::format("{} timed out after {} s", what, patience.seconds));
  }

  void connect(const Endpoint& endpoint, const Patience& patience) {
    tcp::resolver::results_type addresses;
    error_code error = await(patience, "looking up the host", [&](auto done) {
      resolver.async_resolve(endpoint.host, endpoint.port,
                             [&, done](const error_code& code, const auto& found) {
                               addresses = found;
                               done(code);
                             });
    });
    if (error == asio::error::host_not_found)
      throw data_error("the host {} is not known", endpoint.host);
    if (!error)
      error = await(patience, "connecting",
                    [&](auto done) { asio::async_connect(plain, addresses, done); });
    if (error) throw Interruption(fmt::format("cannot connect: {}", error.message()));
    plain.set_option(tcp::no_delay(true), error);
  }

  void shake_hands(const Endpoint& endpoint, const Patience& patience) {
    SSL* session = secure.emplace(plain, tls_context(endpoint.ca_file)).native_handle();
    const char* host = endpoint.host.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) != 1) {
      if (SSL_set1_host(session, host) != 1 || SSL_set_tlsext_host_name(session, host) != 1)
        throw data_error("{} is no host name", quote(endpoint.host));
    }
    const error_code error = await(patience, "the TLS handshake", [&](auto done) {
      secure->async_handshake(asio::ssl::stream_base::client, done);
    });
    if (const int64_t verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw data_error("the server's certificate is not trusted: {}; ca_file names others to trust",
                       X509_verify_cert_error_string(verdict));
    }
    if (error) throw Interruption(fmt::format("the TLS handshake failed: {}", error.message()));
  }

  asio::io_context context{1};
  tcp::resolver resolver{context};
  tcp::socket plain{context};
  std::optional<asio::ssl::stream<tcp::socket&>> secure;
};

Connection::Connection(Endpoint endpoint, const Patience& patience)
    : endpoint_(std::move(endpoint)) {
  try {
    socket_ = std::make_unique<Socket>();
    socket_->connect(endpoint_, patience);
    if (endpoint_.is_secure) socket_->shake_hands(endpoint_, patience);
  } catch (const boost::system::system_error& error) {
    throw Interruption(fmt::format("cannot connect: {}", error.code().message()));
  }
}

Connection::~Connection() = default;

std::unique_ptr<Connection> Connection::reuse(const Endpoint& endpoint) {
  auto& shared = per_process<Shared>();
  const std::lock_guard lock(shared.mutex);
  auto& idle = shared.idle;
  // A router may forget an idle connection without telling either side.
  while (!idle.empty() && Clock::now() - idle.front().first > std::chrono::seconds(15))
    idle.pop_front();
  const auto found = std::ranges::find_if(
      idle, [&](const auto& entry) { return entry.second->endpoint_ == endpoint; });
  if (found == idle.end()) return nullptr;
  std::unique_ptr<Connection> connection = std::move(found->second);
  idle.erase(found);
  return connection;
}

void Connection::keep(std::unique_ptr<Connection> connection) {
  constexpr size_t kMostIdle = 12;
  auto& shared = per_process<Shared>();
  const std::lock_guard lock(shared.mutex);
  if (shared.idle.size() == kMostIdle) shared.idle.pop_front();
  shared.idle.emplace_back(Clock::now(), std::move(connection));
}

void Connection::write(std::string_view bytes, const Patience& patience) {
  const error_code error = socket_->await(patience, "sending the request", [&](auto done) {
    socket_->secure ? asio::async_write(*socket_->secure, asio::buffer(bytes), done)
                    : asio::async_write(socket_->plain, asio::buffer(bytes), done);
  });
  if (error) throw Interruption(fmt::format("cannot send the request: {}", error.message()));
}

size_t Connection::read(std::span<char> into, const Patience& patience) {
  size_t count = 0;
  const error_code error = socket_->await(patience, "waiting for the server", [&](auto done) {
    const asio::mutable_buffer buffer(into.data(), into.size());
    const auto counted = [&, done](const error_code& code, size_t got) { count = got, done(code); };
    socket_->secure ? socket_->secure->async_read_some(buffer, counted)
                    : socket_->plain.async_read_some(buffer, counted);
  });
  if (error && error != asio::error::eof)
    throw Interruption(fmt::format("the connection broke: {}", error.message()));
  return count;
}

}  // namespace feedmill
