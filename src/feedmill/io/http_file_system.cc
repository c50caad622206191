#include <openssl/evp.h>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/src.hpp>
#include <boost/url/url.hpp>
#include <cinttypes>

#include "feedmill/io/file_system.h"
#include "feedmill/io/http_connection.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

namespace http = boost::beast::http;
using boost::urls::url;

constexpr int kMostRedirects = 10;

/// People leave spaces and letters beyond ASCII in URLs as they are.
url parse_url(std::string_view text) {
  constexpr auto kAllowed = boost::urls::pchars + boost::urls::grammar::lut_chars("/?#[]%");
  const std::string escaped = boost::urls::encode(boost::core::string_view(text), kAllowed);
  const auto parsed = boost::urls::parse_uri_reference(escaped);
  if (!parsed) throw data_error("the URL is malformed");
  return *parsed;
}

std::string basic_credentials(const url& address) {
  const std::string pair = address.user() + ":" + address.password();
  std::string encoded(4 * (pair.size() / 3 + 1) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t*>(encoded.data()),
                                 reinterpret_cast<const uint8_t*>(pair.data()),
                                 static_cast<int>(pair.size())));
  return "Basic " + encoded;
}

/// One response: its header at once, and its body as it is read.
class Response : public InputStream {
 public:
  Response(std::unique_ptr<Connection> connection, std::string_view request, Patience patience)
      : connection_(std::move(connection)), patience_(std::move(patience)) {
    connection_->write(request, patience_);
    do {
      parser_.emplace();
      parser_->body_limit(kNoLimit);
      parser_->header_limit(1 << 16);
      while (!parser_->is_header_done()) parse();
    } while (status() < 200);
    if (const auto length = parser_->content_length()) unread_ = static_cast<int64_t>(*length);
  }

  unsigned status() const { return parser_->get().result_int(); }
  std::string field(http::field name) const { return parser_->get()[name]; }
  /// Negative if only its end tells.
  int64_t unread() const { return unread_; }

  int64_t read(std::span<char> into) override {
    if (unread_ < 0) return read_by_parser(into);
    into = into.first(std::min(std::ssize(into), unread_));
    if (into.empty()) return 0;
    size_t got = held_.copy(into.data(), into.size());
    held_.erase(0, got);
    if (got == 0) got = connection_->read(into, patience_);
    if (got == 0) throw closed_early();
    unread_ -= static_cast<int64_t>(got);
    if (unread_ == 0 && held_.empty() && parser_->keep_alive())
      Connection::keep(std::move(connection_));
    return static_cast<int64_t>(got);
  }

 private:
  static Interruption closed_early() {
    return Interruption("the server closed the connection early");
  }

  int64_t read_by_parser(std::span<char> into) {
    auto& body = parser_->get().body();
    body.data = into.data();
    body.size = into.size();
    while (body.size == into.size() && !parser_->is_done()) parse();
    return static_cast<int64_t>(into.size() - body.size);
  }

  /// Gives the parser what is held, and gets more if that is not enough.
  void parse() {
    boost::system::error_code error = http::error::need_more;
    if (!held_.empty()) held_.erase(0, parser_->put(boost::asio::buffer(held_), error));
    if (!error || error == http::error::need_buffer) return;
    if (error != http::error::need_more || held_.size() > 1 << 20)
      throw data_error("the server's answer is no valid HTTP: {}", error.message());
    std::array<char, 1 << 16> scratch;
    const size_t got = connection_->read(scratch, patience_);
    held_.append(scratch.data(), got);
    if (got > 0) return;
    if (!parser_->is_header_done() || !parser_->need_eof()) throw closed_early();
    parser_->put_eof(error);
  }

  std::unique_ptr<Connection> connection_;
  Patience patience_;
  std::optional<http::response_parser<http::buffer_body>> parser_;
  std::string held_;
  int64_t unread_ = -1;
};

RemotePart part_of(std::unique_ptr<Response> response, int64_t begin) {
  const unsigned status = response->status();
  const std::string range = response->field(http::field::content_range);
  RemotePart part{
      nullptr,      0, response->unread(), response->unread(), response->field(http::field::etag),
      status == 206};
  if (part.version.empty()) part.version = response->field(http::field::last_modified);
  if (status == 416)
    return {nullptr, begin, begin, begin, part.version, true};  // Nothing lies at `begin`.
  if (status == 206) {
    part.size = -1;
    const int fields = std::sscanf(range.c_str(), "bytes %18" SCNd64 "-%18" SCNd64 "/%18" SCNd64,
                                   &part.begin, &part.end, &part.size);
    if (fields < 2 || part.begin < 0 || part.begin > begin || part.end++ < begin ||
        (fields == 3 && part.end > part.size))
      throw data_error("the server sent the range {} for one from byte {}", quote(range), begin);
  } else if (status != 200) {
    const std::string message =
        fmt::format("the server answers {} {}", status,
                    std::string(http::obsolete_reason(http::int_to_status(status))));
    if (status == 408 || status == 429 || (status >= 500 && status != 501))
      throw Interruption(message,
                         std::strtod(response->field(http::field::retry_after).c_str(), nullptr));
    throw Error(status == 404 || status == 410 ? ErrorKind::missing_file : ErrorKind::data,
                message);
  }
  part.body = std::move(response);
  return part;
}

class HttpFileSystem : public FileSystem {
 public:
  explicit HttpFileSystem(HttpOptions options) : options_(std::move(options)) {
    if (!(options_.timeout > 0) || options_.retries < 0)
      throw argument_error("timeout must be above 0 and retries at least 0, not {} and {}",
                           options_.timeout, options_.retries);
    for (const auto& [name, value] : options_.headers) {
      const auto is_control = [](unsigned char c) { return c < ' ' && c != '\t'; };
      if (name.empty() || name.find_first_of(": ") != std::string::npos ||
          std::ranges::any_of(name + value, is_control))
        throw argument_error("the header {} has characters that HTTP does not allow", quote(name));
    }
  }

  int64_t retries() const override { return options_.retries; }

  RemotePart request(const std::string& text, int64_t begin, int64_t end,
                     const std::stop_token& stop) const override {
    const url first = parse_url(text);
    url address = first;
    const std::string range =
        fmt::format("{}-{}", begin, end == kNoLimit ? "" : std::to_string(end - 1));
    for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
      auto response = get(address, range, endpoint_of(address) == endpoint_of(first), stop);
      const std::string location = response->field(http::field::location);
      if (response->status() / 100 != 3 || location.empty())
        return part_of(std::move(response), begin);
      const bool was_secure = endpoint_of(address).is_secure;
      if (!address.resolve(parse_url(location)))
        throw data_error("the server redirects to a malformed URL");
      if (was_secure && !endpoint_of(address).is_secure)
        throw data_error("the server redirects from https to http");
    }
    throw data_error("the server redirects more than {} times", kMostRedirects);
  }

 private:
  Endpoint endpoint_of(const url& address) const {
    const bool is_secure = address.scheme_id() == boost::urls::scheme::https;
    if ((!is_secure && address.scheme_id() != boost::urls::scheme::http) ||
        address.encoded_host().empty())
      throw data_error("{} is no http or https URL", printable(address.buffer()));
    const std::string port = address.port();
    return {address.host_address(),
            !port.empty() ? port
            : is_secure   ? "443"
                          : "80",
            is_secure, options_.ca_file};
  }

  std::unique_ptr<Response> get(const url& address, const std::string& range, bool sends_headers,
                                const std::stop_token& stop) const {
    std::map<std::string, std::string, boost::beast::iless> headers = {{"User-Agent", "feedmill"}};
    if (address.has_userinfo()) headers["Authorization"] = basic_credentials(address);
    for (const auto& [name, value] : options_.headers) {
      if (sends_headers) headers[name] = value;
    }
    headers["Host"] = address.encoded_host_and_port();
    headers["Range"] = "bytes=" + range;
    headers["Accept-Encoding"] = "identity";
    std::string request =
        fmt::format("GET {}{} HTTP/1.1\r\n", address.encoded_path().empty() ? "/" : "",
                    std::string(address.encoded_target()));
    for (const auto& [name, value] : headers) request += fmt::format("{}: {}\r\n", name, value);
    request += "\r\n";

    const Patience patience{options_.timeout, stop};
    const Endpoint endpoint = endpoint_of(address);
    try {
      if (auto kept = Connection::reuse(endpoint))
        return std::make_unique<Response>(std::move(kept), request, patience);
    } catch (const Interruption&) {  // The server had closed it, which counts as no try.
    }
    return std::make_unique<Response>(std::make_unique<Connection>(endpoint, patience), request,
                                      patience);
  }

  HttpOptions options_;
};

}  // namespace

FileSystemPtr http_file_system(const HttpOptions& options) {
  return std::make_shared<HttpFileSystem>(options);
}

}  // namespace feedmill
