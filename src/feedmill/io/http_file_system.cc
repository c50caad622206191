#include <openssl/evp.h>

#include <algorithm>
#include <boost/beast/core/string.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/src.hpp>
#include <boost/url/url.hpp>

#include "feedmill/io/file_system.h"
#include "feedmill/io/http_response.h"
#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

using boost::urls::url;

constexpr int kMostRedirects = 10;

constexpr auto kUrlCharacters = boost::urls::pchars + boost::urls::grammar::lut_chars("/?#[]");

/// People leave spaces and letters beyond ASCII in URLs as they are.
url parse_url(boost::core::string_view text,
              const boost::urls::grammar::lut_chars& kept = kUrlCharacters + '%') {
  const std::string escaped = boost::urls::encode(text, kept);
  const auto parsed = boost::urls::parse_uri_reference(escaped);
  if (!parsed) throw data_error("the URL is malformed");
  return *parsed;
}

/// Boost.URL decodes %2F and the like as it resolves, which names another file and breaks a
/// signature. So the escapes are themselves escaped meanwhile.
url redirected(const url& from, const std::string& location) {
  url target = parse_url(from.buffer(), kUrlCharacters);
  if (!target.resolve(parse_url(location, kUrlCharacters)))
    throw data_error("the server redirects to a malformed URL");
  return parse_url(boost::urls::pct_string_view(target.buffer()).decode());
}

std::string basic_credentials(const url& address) {
  const std::string pair = address.user() + ":" + address.password();
  std::string encoded(4 * (pair.size() / 3 + 1) + 1, '\0');
  encoded.resize(EVP_EncodeBlock(reinterpret_cast<uint8_t*>(encoded.data()),
                                 reinterpret_cast<const uint8_t*>(pair.data()),
                                 static_cast<int>(pair.size())));
  return "Basic " + encoded;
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
      HttpResponse response = get(address, range, endpoint_of(address) == endpoint_of(first), stop);
      const std::string location = response.field("location");
      if (response.status / 100 != 3 || location.empty())
        return part_of(std::move(response), begin);
      const bool was_secure = endpoint_of(address).is_secure;
      address = redirected(address, location);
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
    if (std::strtod(port.c_str(), nullptr) > 65535)  // getaddrinfo would take its low bits.
      throw data_error("the port {} is above 65535", port);
    return {address.host_address(),
            !port.empty() ? port
            : is_secure   ? "443"
                          : "80",
            is_secure, options_.ca_file};
  }

  HttpResponse get(const url& address, const std::string& range, bool sends_headers,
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
      if (auto kept = Connection::reuse(endpoint)) return ask(std::move(kept), request, patience);
    } catch (const Error&) {  // The server had closed or spoilt it, which counts as no try.
    }
    return ask(std::make_unique<Connection>(endpoint, patience), request, patience);
  }

  HttpOptions options_;
};

}  // namespace

FileSystemPtr http_file_system(const HttpOptions& options) {
  return std::make_shared<HttpFileSystem>(options);
}

}  // namespace feedmill
