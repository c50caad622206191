#include "feedmill/serialization/envelope.h"

#include <farmhash.h>

#include "feedmill/serialization/words.h"

namespace feedmill {

std::string Envelope::sealed(std::string header_and_message) {
  const uint64_t checksum = util::Fingerprint64(header_and_message);
  header_and_message.append(reinterpret_cast<const char*>(&checksum), sizeof(checksum));
  return header_and_message;
}

std::string_view Envelope::open(std::string_view bytes) const {
  if (!bytes.starts_with(magic))
    throw damaged(fmt::format("it does not start with {}", quote(magic)));
  if (bytes.size() <= magic.size() + sizeof(uint64_t)) throw damaged("it is cut short");
  const std::string_view covered = bytes.substr(0, bytes.size() - sizeof(uint64_t));
  if (item_at<uint64_t>(&bytes[covered.size()]) !=
      util::Fingerprint64(covered.data(), covered.size()))
    throw damaged("its checksum does not match");
  if (const auto found = static_cast<uint8_t>(covered[magic.size()]); found != version) {
    throw data_error("{} has format version {}; this Feedmill reads {}", subject, found, version);
  }
  return covered.substr(magic.size() + 1);
}

}  // namespace feedmill
