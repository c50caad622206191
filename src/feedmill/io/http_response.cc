#include "feedmill/io/http_response.h"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <cinttypes>
#include <ctime>
#include <iomanip>
#include <optional>
#include <sstream>

#include "feedmill/runtime/integers.h"

namespace feedmill {
namespace {

namespace http = boost::beast::http;

/// One response: its header at once, and its body as it is read.
class ResponseReader : public InputStream {
 public:
  ResponseReader(std::unique_ptr<Connection> connection, std::string_view request,
                 Patience patience)
      : connection_(std::move(connection)), patience_(std::move(patience)) {
    connection_->write(request, patience_);
    do {
      parser_.emplace();
      parser_->body_limit(kNoLimit);
      parser_->header_limit(1 << 16);
      while (!parser_->is_header_done()) parse();
    } while (header().result_int() < 200);
    if (const auto length = parser_->content_length()) unread_ = static_cast<int64_t>(*length);
  }

  const http::response_header<>& header() const { return parser_->get(); }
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

std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

/// Retry-After is a number of seconds, or a date.
double seconds_to_wait(const std::string& retry_after) {
  std::istringstream text(retry_after);
  text.imbue(std::locale::classic());
  std::tm date{};
  return text >> std::get_time(&date, "%a, %d %b %Y %H:%M:%S GMT")
             ? std::difftime(timegm(&date), std::time(nullptr))
             : std::strtod(retry_after.c_str(), nullptr);
}

[[noreturn]] void throw_refusal(const HttpResponse& response) {
  const unsigned status = response.status;
  const std::string message =
      fmt::format("the server answers {} {}", status,
                  std::string(http::obsolete_reason(http::int_to_status(status))));
  if (status == 408 || status == 429 || (status >= 500 && status != 501))
    throw Interruption(message, seconds_to_wait(response.field("retry-after")));
  throw Error(status == 404 || status == 410 ? ErrorKind::missing_file : ErrorKind::data, message);
}

/// A weak ETag may stay as it is when the bytes change.
std::string version_of(const HttpResponse& response) {
  const std::string tag = response.field("etag");
  return tag.empty() || tag.starts_with("W/") ? tag + response.field("last-modified") : tag;
}

/// gzip, deflate and zstd show in the content, and stores pass on any word that an uploader gave.
void check_coding(const HttpResponse& response) {
  const std::string codings = lower_case(response.field("content-encoding"));
  for (const auto& coding : http::token_list(codings)) {
    if (coding == "br" || coding == "compress" || coding == "x-compress")
      throw data_error("the server sends the Content-Encoding {}, which cannot be read", codings);
  }
}

}  // namespace

HttpResponse ask(std::unique_ptr<Connection> connection, std::string_view request,
                 const Patience& patience) {
  auto reader = std::make_unique<ResponseReader>(std::move(connection), request, patience);
  HttpResponse response{reader->header().result_int(), {}, reader->unread(), nullptr};
  for (const auto& field : reader->header())
    response.fields.emplace(lower_case(field.name_string()), field.value());
  response.body = std::move(reader);
  return response;
}

RemotePart part_of(HttpResponse response, int64_t begin) {
  const std::string range = lower_case(response.field("content-range"));
  if (response.status == 416) {
    int64_t size = -1;
    if (std::sscanf(range.c_str(), "bytes */%18" SCNd64, &size) != 1) size = begin;
    if (size < begin) throw changed_while_read();
    if (size == begin) return {nullptr, begin, begin, begin, version_of(response), true};
  }
  if (response.status != 200 && response.status != 206) throw_refusal(response);
  check_coding(response);
  RemotePart part{std::move(response.body), 0,
                  response.length,          response.length,
                  version_of(response),     response.status == 206};
  if (!part.has_ranges) return part;
  part.size = -1;
  const int fields = std::sscanf(range.c_str(), "bytes %18" SCNd64 "-%18" SCNd64 "/%18" SCNd64,
                                 &part.begin, &part.end, &part.size);
  ++part.end;  // The header gives the last byte.
  if (fields < 2 || part.begin < 0 || part.begin > begin || part.end <= begin ||
      (fields == 3 && part.end > part.size))
    throw data_error("the server sent the range {} for one from byte {}", quote(range), begin);
  return part;
}

}  // namespace feedmill
