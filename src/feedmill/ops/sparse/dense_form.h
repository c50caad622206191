#pragma once

#include "feedmill/ops/sparse/entries.h"

namespace feedmill {

/// A canonical tensor of plain values, and the value that stands between its entries.
struct DenseForm {
  Entries entries;
  const std::byte* values;
  const std::byte* fill;
  DType dtype;
  Shape shape;

  /// Writes each byte once. If there is an `addend` of this shape, what is written is the sum.
  void write(std::byte* out, const std::byte* addend = nullptr) const;
};

}  // namespace feedmill
