#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <utility>

namespace feedmill {

enum class DType : uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  string,
  variant,
};

inline constexpr int kDTypeCount = static_cast<int>(DType::variant) + 1;

/// The bits of the 16-bit floats. `cast` converts them.
enum class Float16 : uint16_t {};
enum class BFloat16 : uint16_t {};

/// The base of whatever variants refer to.
class Opaque {
 public:
  virtual ~Opaque() = default;
};

/// One value of the variant dtype: an item of an object that many variants may share.
struct Variant {
  std::shared_ptr<const Opaque> holder;
  int64_t index = 0;
};

constexpr bool is_signed_integer(DType t) { return t >= DType::int8 && t <= DType::int64; }
constexpr bool is_integer(DType t) { return t >= DType::int8 && t <= DType::uint64; }
constexpr bool is_floating(DType t) { return t >= DType::float16 && t <= DType::float64; }
constexpr bool is_half(DType t) { return t == DType::float16 || t == DType::bfloat16; }
constexpr bool is_complex(DType t) { return t == DType::complex64 || t == DType::complex128; }
/// Whether values are plain bytes of a fixed size.
constexpr bool is_plain(DType t) { return t < DType::string; }

/// The bytes that each value takes in an Array's items; for a string, those of its offset.
constexpr int64_t item_size(DType dtype) {
  static constexpr std::array<uint8_t, kDTypeCount> kSizes = {
      1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, 8, sizeof(Variant)};
  return kSizes[std::to_underlying(dtype)];
}

/// NumPy's name for the dtype, or "string" or "variant".
std::string_view name_of(DType dtype);
DType dtype_named(std::string_view name);

/// The dtype whose values have the C++ type `T`.
template <class T>
constexpr DType dtype_of() {
  if constexpr (std::is_same_v<T, bool>) {
    return DType::boolean;
  } else if constexpr (std::is_integral_v<T>) {
    const auto smallest = static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8);
    return static_cast<DType>(smallest + __builtin_ctz(sizeof(T)));
  } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
    return sizeof(T) == 4 ? DType::float32 : DType::float64;
  } else if constexpr (std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>) {
    return std::is_same_v<T, Float16> ? DType::float16 : DType::bfloat16;
  } else if constexpr (std::is_same_v<T, Variant>) {
    return DType::variant;
  } else if constexpr (requires(T value) { value.imag(); }) {
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  } else {
    static_assert(std::is_convertible_v<T, std::string_view>, "this type has no dtype");
    return DType::string;
  }
}

}  // namespace feedmill
