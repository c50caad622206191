#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

struct IgnoreOptions {
  bool log_warning = false;  ///< Prints each error to stderr.
  /// After this many in one pass, errors come through again.
  std::optional<int64_t> max_errors = {};
};

/// Leaves out the elements that failed. Iterator::stats counts them, and has the first message. If
/// 10,000 in a row of an infinite input fail, the next error comes through.
Transform ignore_errors(const IgnoreOptions& options = {});

}  // namespace feedmill
