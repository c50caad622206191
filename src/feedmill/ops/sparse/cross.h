#pragma once

#include "feedmill/ops/expr.h"

// Feature crosses: for each row, every way of picking one value from each input. The inputs are
// sparse or dense matrices of strings or integers. As in TensorFlow, the sparse ones come first
// whatever the order given, and the last input varies fastest.

namespace feedmill::sparse {

/// Each cross as its values joined by the separator.
template <class X>
auto cross(const std::vector<X>& inputs, const std::string& separator = "_X_") {
  return call_on_all(Op("sparse.cross", {{"separator", separator}}), inputs);
}

struct CrossHashOptions {
  int64_t num_buckets = 0;  ///< With 0, ids are below 2^63 - 1.
  std::optional<int64_t> hash_key = {};
  /// Giving either of these two selects TensorFlow's SparseCrossHashed, which has no hash key and
  /// hashes only the low 4 bytes of a sparse integer.
  std::optional<bool> strong_hash = {};
  std::optional<Shape> salt = {};  ///< Two numbers: the key of the strong hash.
};

/// Each cross as TensorFlow's very id.
template <class X>
auto cross_hashed(const std::vector<X>& inputs, const CrossHashOptions& options = {}) {
  return call_on_all(
      Op("sparse.cross_hashed", {{"num_buckets", options.num_buckets},
                                 {"hash_key", optional_attribute(options.hash_key)},
                                 {"strong_hash", optional_attribute(options.strong_hash)},
                                 {"salt", optional_attribute(options.salt)}}),
      inputs);
}

}  // namespace feedmill::sparse
