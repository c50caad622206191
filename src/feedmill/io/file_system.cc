#include "feedmill/io/file_system.h"

#include <strings.h>

#include <algorithm>
#include <atomic>
#include <cctype>

namespace feedmill {
namespace {

std::atomic<const FileSystemPtr*> fallback = nullptr;  // Never freed: I/O threads outlive statics.

}  // namespace

void set_fallback_file_system(FileSystemPtr file_system) {
  fallback = new FileSystemPtr(std::move(file_system));
}

bool is_url(std::string_view path) {
  const size_t end = path.find("://");
  const auto fits = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '+' || c == '-' || c == ':';
  };
  return end != std::string_view::npos && end > 0 && std::ranges::all_of(path.substr(0, end), fits);
}

bool is_http_url(std::string_view path) {
  const std::string start(path.substr(0, 8));
  return strncasecmp(start.c_str(), "http://", 7) == 0 ||
         strncasecmp(start.c_str(), "https://", 8) == 0;
}

FileSystemPtr file_system_for(const std::string& url, const FileSystemPtr& given) {
  if (given) return given;
  if (is_http_url(url)) return http_file_system();
  if (const FileSystemPtr* other = fallback) return *other;
  throw argument_error("{} is no http or https URL; give a file_system for it", printable(url));
}

std::string printable(std::string path) {
  if (!is_url(path)) return path;
  // Outside HTTP, a question mark may be part of a pattern.
  const size_t query = path.find('?');
  if (query != std::string::npos &&
      (is_http_url(path) || path.find('=', query) != std::string::npos))
    path.resize(query);
  const size_t host = path.find("://") + 3;
  const size_t at = path.rfind('@', path.find('/', host));
  if (at != std::string::npos && path.find(':', host) < at) path.erase(host, at + 1 - host);
  return path;
}

}  // namespace feedmill
