#pragma once

#include <sys/random.h>

#include <cstdint>
#include <system_error>

namespace feedmill {

/// Bits that differ in each call and process. TensorFlow replaces std::random_device with its own.
inline uint64_t fresh_entropy() {
  uint64_t bits = 0;
  if (getentropy(&bits, sizeof(bits)) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot draw a seed");
  return bits;
}

}  // namespace feedmill
