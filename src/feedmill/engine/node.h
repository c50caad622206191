#pragma once

#include <mutex>

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/dataset.h"
#include "feedmill/engine/options.h"
#include "feedmill/ops/effects.h"
#include "feedmill/ops/random/seed.h"

namespace feedmill {

class Signature;

/// A source or transform. Built-in ones and users' own are written alike.
struct Operator {
  std::string name;
  /// Everything else that decides the elements. A state opens only where name and arguments match.
  std::string arguments = {};
  std::vector<Dataset> inputs = {};

  /// From the input's spec (None for a source) to the output's, or to nothing if only the data can
  /// tell. Throws on mistakes. If absent, the spec is the input's or, given a signature, that
  /// one's.
  std::function<std::optional<ElementSpec>(const ElementSpec& input)> spec = {};
  std::shared_ptr<Signature> signature = {};
  int64_t cardinality = kUnknownCardinality;
  bool indexable = false;  ///< Whether `open` accepts a selection.

  std::vector<Seed> seeds = {};
  bool reshuffles = false;      ///< Its order differs from epoch to epoch.
  bool draws_values = false;    ///< Its seeds decide what its elements hold, and not their order.
  bool reads_values = false;    ///< What its input's elements hold decides which it gives, or when.
  bool runs_user_code = false;  ///< Its tasks may never return.
  bool only_tunes = false;      ///< It changes no element, so states do not depend on it.
  int64_t min_threads = 1;      ///< The default number of threads is raised to this.
  Options options = {};
  std::vector<StoreUse> store_uses = {};

  std::function<CursorPtr(const Pass& pass)> open;

  /// One that gives the elements of `input` as they are, to be told how to run them.
  static Operator tuning(std::string name, const Dataset& input);
};

/// An operator in a pipeline.
struct Node {
  Operator op;
  int depth = 0;
  std::optional<ElementSpec> static_spec = {};
  /// Where a new iterator over this very dataset starts. A restore sets both.
  struct Start {
    std::mutex mutex;
    uint64_t epoch = 0;
    std::optional<std::vector<uint64_t>> drawn_seeds;
  };
  mutable Start next_start = {};

  /// Visits the inputs, depth first, and then this node.
  void for_each(const std::function<void(const Node&)>& visit) const;
};

}  // namespace feedmill
