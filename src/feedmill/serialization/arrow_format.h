#pragma once

#include "feedmill/serialization/arrow_abi.h"
#include "feedmill/tensor/dtype.h"

namespace feedmill {

/// What an ArrowSchema's format string says.
struct ArrowFormat {
  enum class Form : uint8_t {
    null,
    numbers,
    bits,
    strings,
    string_views,
    fixed_strings,
    list,
    fixed_list,
    fields
  };

  Form form;
  DType dtype = DType::string;
  bool has_wide_offsets = false;
  int64_t size = 0;  ///< Of a fixed list or string.

  /// Dates and times are the integers that they are stored as. Throws for a type without a dtype.
  static ArrowFormat of(const ArrowSchema& schema);
};

/// The format string of a dtype's values. Throws if Arrow has none.
const char* arrow_format_of(DType dtype);

}  // namespace feedmill
