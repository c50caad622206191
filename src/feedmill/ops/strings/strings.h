#pragma once

#include "feedmill/ops/expr.h"

// String ops with TensorFlow's names and results. They act on each stored value of any kind.

namespace feedmill::strings {

struct SplitOptions {
  std::string sep = {};   ///< If empty, runs of white space separate, and no part is empty.
  int64_t maxsplit = -1;  ///< Unless negative, the last part is all after that many separators.
};

/// A vector for a scalar. Any other dense or ragged value gains a ragged dimension.
template <class X>
auto split(const X& input, const SplitOptions& options = {}) {
  return call(Op("strings.split", {{"sep", options.sep}, {"maxsplit", options.maxsplit}}), input);
}

/// Changes ASCII letters only.
template <class X>
auto lower(const X& input) {
  return call(Op("strings.lower"), input);
}

/// Without ASCII white space at either end.
template <class X>
auto strip(const X& input) {
  return call(Op("strings.strip"), input);
}

/// In bytes, as an int32.
template <class X>
auto length(const X& input) {
  return call(Op("strings.length"), input);
}

/// Patterns are RE2's.
template <class X>
auto regex_full_match(const X& input, const std::string& pattern) {
  return call(Op("strings.regex_full_match", {{"pattern", pattern}}), input);
}
template <class X>
auto regex_replace(const X& input, const std::string& pattern, const std::string& rewrite,
                   bool replace_global = true) {
  return call(Op("strings.regex_replace",
                 {{"pattern", pattern}, {"rewrite", rewrite}, {"replace_global", replace_global}}),
              input);
}

template <class X>
auto to_number(const X& input, DType out_type = DType::float32) {
  return call(Op("strings.to_number", {{"out_type", out_type}}), input);
}

/// TensorFlow's very ids, as int64.
template <class X>
auto to_hash_bucket_fast(const X& input, int64_t num_buckets) {
  return call(Op("strings.to_hash_bucket_fast", {{"num_buckets", num_buckets}}), input);
}

}  // namespace feedmill::strings
