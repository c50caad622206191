#pragma once

#include "feedmill/engine/node.h"

namespace feedmill {

/// How an operator makes one element of each run of `size` consecutive ones.
struct Grouping {
  std::string name;
  std::string arguments;
  int64_t size;
  bool drop_remainder;
  /// From the input's spec, and the batch dimension as far as it is known.
  std::function<ElementSpec(const ElementSpec& input, int64_t batch_dimension)> spec;
  /// One row for each group.
  std::function<Columns(const Columns& rows, const Layout& groups)> combine;
  bool treats_fields_alike = false;  ///< So some may be left out.
};

// What `batch` makes of each component.
ElementSpec batched_spec(const ElementSpec& input, int64_t batch_dimension);
Columns batched(const Columns& rows, const Layout& groups);

/// The operator. It asks its input for whole groups, so that one task makes finished batches.
Dataset grouped(const Dataset& input, Grouping grouping);

}  // namespace feedmill
