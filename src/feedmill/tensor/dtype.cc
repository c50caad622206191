#include "feedmill/tensor/dtype.h"

#include <algorithm>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

constexpr std::array<std::string_view, kDTypeCount> kNames = {
    "bool",    "int8",      "int16",      "int32",   "int64",    "uint8",
    "uint16",  "uint32",    "uint64",     "float16", "bfloat16", "float32",
    "float64", "complex64", "complex128", "string",  "variant"};

}  // namespace

std::string_view name_of(DType dtype) { return kNames.at(std::to_underlying(dtype)); }

DType dtype_named(std::string_view name) {
  const auto* found = std::find(kNames.begin(), kNames.end(), name);
  if (found == kNames.end()) throw type_error("the dtype {} is not supported", quote(name));
  return static_cast<DType>(found - kNames.begin());
}

}  // namespace feedmill
