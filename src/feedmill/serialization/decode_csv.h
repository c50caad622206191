#pragma once

#include "feedmill/ops/expr.h"
#include "feedmill/serialization/features.h"

namespace feedmill::io {

struct DecodeCsvOptions {
  char field_delim = ',';
  bool use_quote_delim = true;
  std::string na_value = {};
  std::optional<Shape> select_cols = {};
};

/// A tuple with a tensor for each column. Each is given by its dtype, or by a scalar
/// FixedLenFeature with its default.
Expr decode_csv(const Expr& records, const std::vector<Feature>& record_defaults,
                const DecodeCsvOptions& options = {});

}  // namespace feedmill::io
