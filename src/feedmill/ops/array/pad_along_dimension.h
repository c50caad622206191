#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill {

struct PadOptions {
  int64_t axis = -1;
  std::optional<Expr> left_pad = {};
  std::optional<Expr> right_pad = {};
};

/// Puts pads before and after the values along `axis`, as TensorFlow Text does. A pad has the shape
/// of `data` from `axis` inward, with its own length along `axis`. Both may be dense or ragged.
template <class X>
auto pad_along_dimension(const X& data, const PadOptions& options) {
  Op op("pad_along_dimension",
        {{"axis", options.axis}, {"has_left", options.left_pad.has_value()}});
  std::vector<Expr> args = {data};
  if (options.left_pad) args.push_back(*options.left_pad);
  if (options.right_pad) args.push_back(*options.right_pad);
  return call_like<X>(Expr(std::move(op), std::move(args)));
}

}  // namespace feedmill
