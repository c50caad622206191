#pragma once

#include <cstdint>
#include <string_view>

namespace feedmill {

/// One field of some rows. Eight bytes can be read from the start of each.
struct FieldsInText {
  const char* text;
  /// For each row, `stride` apart: the place of the character before the field, and that after.
  const uint32_t* bounds;
  int64_t stride;
  int64_t rows;

  std::string_view operator[](int64_t row) const {
    const uint32_t begin = bounds[row * stride] + 1;
    return {text + begin, bounds[row * stride + 1] - begin};
  }
};

inline constexpr int64_t kMostShortNumbers = 1024;

// `parse_short_number` with vector code, for the fields of up to eight characters. Each writes the
// rows that it leaves to `others`, and returns their number. It takes up to kMostShortNumbers rows,
// and may write Buffer::kSlack bytes past them in `numbers`.
int64_t parse_short_numbers(const FieldsInText& fields, char point, int64_t* numbers,
                            uint16_t* others);
int64_t parse_short_numbers(const FieldsInText& fields, char point, float* numbers,
                            uint16_t* others);
int64_t parse_short_numbers(const FieldsInText& fields, char point, double* numbers,
                            uint16_t* others);

}  // namespace feedmill
