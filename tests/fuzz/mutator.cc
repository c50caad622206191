// Changing a byte of a nested protobuf message mostly breaks its lengths, so half of the mutations
// change one field and write the lengths anew.

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "harness.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

namespace fuzz {
namespace {

/// The bytes of each field; none if they are no message.
Inputs fields_in(const std::string& bytes) try {
  Inputs fields;
  for (protozero::pbf_reader message(bytes); message.length() > 0;) {
    const char* const start = message.data().data();
    message.next();
    message.skip();
    fields.emplace_back(start, message.data().data());
  }
  return fields;
} catch (const protozero::exception&) {
  return {};
}

/// Near the old number, a power of two or its negative.
uint64_t other_number(uint64_t old, std::minstd_rand& random) {
  const uint64_t power = uint64_t{1}
                         << std::array<uint64_t, 3>{random() % 64, 62, 63}[random() % 3];
  return std::array<uint64_t, 4>{old, 0, power, -power}[random() % 4] + random() % 5 - 2;
}

std::string mutated(std::string bytes, std::minstd_rand& random) {
  Inputs fields = fields_in(bytes);
  if (fields.empty()) {
    const size_t size = bytes.size();
    bytes.resize(size + 32);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
    return bytes;
  }
  std::string& field = fields[random() % fields.size()];
  const std::string old = std::exchange(field, "");
  protozero::pbf_reader reader(old);
  protozero::pbf_writer writer(field);
  reader.next();
  if (const uint64_t choice = random() % 16; choice < 3) {
    field = std::array{field, old + old, old + fields[random() % fields.size()]}[choice];
  } else if (reader.wire_type() == protozero::pbf_wire_type::varint) {
    const uint32_t tag = reader.tag();
    writer.add_uint64(tag, other_number(reader.get_uint64(), random));
  } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
    const uint32_t tag = reader.tag();
    writer.add_bytes(tag, mutated(reader.get_bytes(), random));
  }
  return fmt::format("{}", fmt::join(fields, ""));
}

}  // namespace
}  // namespace fuzz

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (size < 2 || random() % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);
  fuzz::Inputs parts = fuzz::parts_of({data + 1, size - 1});
  std::string& part = parts[random() % parts.size()];
  part = fuzz::mutated(part, random);
  return 1 + fmt::format("{}", fmt::join(parts, fuzz::kSeparator)).copy(data + 1, max_size - 1);
}
