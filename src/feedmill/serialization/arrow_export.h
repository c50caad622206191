#pragma once

#include "feedmill/serialization/arrow_abi.h"
#include "feedmill/tensor/block.h"

namespace feedmill {

/// Makes Arrow's record batches of rows. A dict or tuple is a struct, a dimension of known size is
/// a fixed-size list, any other a large list, and a sparse value a struct of its three parts.
class ArrowExporter {
 public:
  /// A bare value is the column "value". Strings are large_binary or, with `as_text`, large_string.
  /// Throws if Arrow lacks a dtype.
  ArrowExporter(const ElementSpec& row, bool as_text);

  ArrowSchema schema() const;
  /// Shares the values, except bools. Throws if strings that are to be text are not UTF-8.
  ArrowArray batch(const Columns& rows, int64_t count) const;

 private:
  ElementSpec spec_;
  bool as_text_;
};

}  // namespace feedmill
