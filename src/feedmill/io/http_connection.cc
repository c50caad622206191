#include "feedmill/io/http_connection.h"

#include <sys/socket.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <deque>
#include <filesystem>
#include <mutex>
#include <optional>

#include "feedmill/io/file_system.h"
#include "feedmill/io/local_file.h"
#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/runtime/process.h"

namespace feedmill {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

/// Lives around each call into OpenSSL, which has process-wide locks and state.
struct UsingOpenSsl {
  struct ThreadState {
    // By default, exit frees that state under the I/O threads that are still reading.
    ThreadState() { OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr); }
    ThreadState(const ThreadState&) = delete;
    ThreadState& operator=(const ThreadState&) = delete;
    ~ThreadState() {
      const NoForks while_it_is_freed;
      OPENSSL_thread_stop();
    }
  };

  UsingOpenSsl() { thread_local const ThreadState state; }

  NoForks no_forks;
};

/// The error as text. Throws instead if the host lacks what the step needs.
std::string cause_of(const error_code& error, std::string_view what_was_opened = "a connection") {
  if (error.category() == boost::system::system_category())
    throw_if_exhausted(error.value(), what_was_opened);
  const UsingOpenSsl for_its_messages;
  return error.message();
}

Interruption cannot_connect(const error_code& error) {
  return Interruption(fmt::format("cannot connect: {}", cause_of(error)));
}

struct Shared {
  ForkSafeMutex mutex;  // OpenSSL is called under it.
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
  if (error)
    throw data_error("cannot load the certificates in {}: {}", ca_file, cause_of(error, ca_file));
  return shared.contexts.emplace(ca_file, std::move(context)).first->second;
}

}  // namespace

struct Connection::Socket {
  Socket() = default;
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket() {
    const UsingOpenSsl to_free_the_session;
    secure.reset();
  }

  /// Starts an operation, whose handler is to be `done`, and waits for it.
  template <class Start>
  error_code await(const Patience& patience, std::string_view what, const Start& start) {
    std::optional<error_code> result;
    const auto deadline = Clock::now() + std::chrono::duration<double>(patience.seconds);
    context.restart();
    asio::post(context,
               [&] { start([&](const error_code& error, const auto&...) { result = error; }); });
    do {
      const UsingOpenSsl in_handlers;
      context.run_for(std::chrono::milliseconds(20));
    } while (!result && Clock::now() < deadline && !patience.stop.stop_requested());
    if (result) return *result;
    const UsingOpenSsl in_handlers;
    context.poll();
    error_code ignored;
    std::ignore = plain.close(ignored);
    context.run();
    if (patience.stop.stop_requested()) throw cancelled_read();
    throw Interruption(fmt::format("{} timed out after {} s", what, patience.seconds));
  }

  /// Nothing interrupts getaddrinfo: Asio's asynchronous form only calls it on another thread.
  tcp::resolver::results_type look_up(const Endpoint& endpoint) {
    error_code error;
    auto addresses = tcp::resolver(context).resolve(endpoint.host, endpoint.port, error);
    if (!error) return addresses;
    throw_if_exhausted(errno, "a connection");  // glibc may call that an unknown host.
    if (error == asio::error::host_not_found)
      throw data_error("the host {} is not known", endpoint.host);
    throw cannot_connect(error);
  }

  /// Asio's own sockets outlive `exec`.
  void connect_to(const tcp::endpoint& address, const Patience& patience) {
    error_code error;
    std::ignore = plain.close(error);
    const int descriptor = socket(address.protocol().family(), SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0) throw cannot_connect({errno, boost::system::system_category()});
    if (plain.assign(address.protocol(), descriptor, error)) {
      close(descriptor);
      throw cannot_connect(error);
    }
    error = await(patience, "connecting", [&](auto done) { plain.async_connect(address, done); });
    if (error) throw cannot_connect(error);
    std::ignore = plain.set_option(tcp::no_delay(true), error);
  }

  /// Asio's loop gives up at an address that is silent or gets no socket, and loses the cause.
  void connect(const Endpoint& endpoint, const Patience& patience) {
    std::exception_ptr first_failure;
    for (const auto& address : look_up(endpoint)) {
      try {
        return connect_to(address.endpoint(), patience);
      } catch (...) {
        if (!first_failure) first_failure = std::current_exception();
      }
    }
    std::rethrow_exception(first_failure);
  }

  SSL* start_session(const Endpoint& endpoint) {
    const UsingOpenSsl throughout;
    SSL* session = secure.emplace(plain, tls_context(endpoint.ca_file)).native_handle();
    const char* host = endpoint.host.c_str();
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), host) != 1) {
      if (SSL_set1_host(session, host) != 1 || SSL_set_tlsext_host_name(session, host) != 1)
        throw data_error("{} is no host name", quote(endpoint.host));
    }
    return session;
  }

  void shake_hands(const Endpoint& endpoint, const Patience& patience) {
    const SSL* session = start_session(endpoint);
    const error_code error = await(patience, "the TLS handshake", [&](auto done) {
      secure->async_handshake(asio::ssl::stream_base::client, done);
    });
    if (const int64_t verdict = SSL_get_verify_result(session); verdict != X509_V_OK) {
      throw data_error("the server's certificate is not trusted: {}; ca_file names others to trust",
                       X509_verify_cert_error_string(verdict));
    }
    if (error) throw Interruption(fmt::format("the TLS handshake failed: {}", cause_of(error)));
  }

  asio::io_context context{1};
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
    throw cannot_connect(error.code());
  }
}

Connection::~Connection() = default;

std::unique_ptr<Connection> Connection::reuse(const Endpoint& endpoint) {
  auto& shared = per_process<Shared>();
  const std::lock_guard lock(shared.mutex);
  auto& idle = shared.idle;
  // A router may forget an idle connection without telling either side. What a server has sent on
  // one, such as a 408, answers no request.
  std::erase_if(idle, [](const auto& entry) {
    error_code ignored;
    return Clock::now() - entry.first > std::chrono::seconds(15) ||
           entry.second->socket_->plain.available(ignored) > 0;
  });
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
  if (error) throw Interruption(fmt::format("cannot send the request: {}", cause_of(error)));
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
    throw Interruption(fmt::format("the connection broke: {}", cause_of(error)));
  return count;
}

}  // namespace feedmill
