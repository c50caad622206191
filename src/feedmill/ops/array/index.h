#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill {

struct SliceOptions {
  std::optional<int64_t> start = {};
  std::optional<int64_t> stop = {};
};

/// Python's `x[start:stop]` on a dense or ragged value. `Expr::operator[]` takes one item.
template <class X>
auto slice(const X& x, const SliceOptions& options) {
  return call(Op("slice", {{"start", optional_attribute(options.start)},
                           {"stop", optional_attribute(options.stop)}}),
              x);
}

}  // namespace feedmill
