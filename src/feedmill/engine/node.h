#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/dataset.h"
#include "feedmill/engine/options.h"
#include "feedmill/ops/effects.h"
#include "feedmill/ops/random/seed.h"
#include "feedmill/runtime/fork_safe_mutex.h"

namespace feedmill {

class Signature;

/// Some fields of a dict, or nothing for the whole element.
using Fields = std::optional<std::set<std::string>>;

/// A source or transform. Built-in ones and users' own are written alike.
struct Operator {
  std::string name;
  /// Everything else that decides the elements. A state opens only where name and arguments match.
  std::string arguments = {};
  std::vector<Dataset> inputs = {};
  /// From the input's spec (None for a source, and a tuple for several inputs) to the output's, or
  /// to nothing if only the data can tell. Throws on mistakes. If absent, the spec is the input's
  /// or, given a signature, that one's.
  std::function<std::optional<ElementSpec>(const ElementSpec& input)> spec = {};
  std::shared_ptr<Signature> signature = {};
  Count cardinality = {};
  bool indexable = false;  ///< Whether `open` accepts a selection, once the count is known.
  std::vector<Seed> seeds = {};
  bool reshuffles = false;      ///< Its order differs from epoch to epoch.
  bool draws_values = false;    ///< Its seeds decide what its elements hold, and not their order.
  bool reads_values = false;    ///< What its input's elements hold decides which it gives, or when.
  bool runs_user_code = false;  ///< Its tasks may never return.
  bool only_tunes = false;      ///< It changes no element, so states do not depend on it.
  int64_t min_threads = 1;      ///< The default number of threads is raised to this.
  Options options = {};
  std::vector<StoreUse> store_uses = {};
  std::function<CursorPtr(const Pass& pass)> open = {};

  // What plans, refusals and statistics read.
  bool fuses = false;          ///< It runs in its input's tasks.
  bool picks_indices = false;  ///< It only tells its input which elements to read.
  bool is_helper = false;      ///< It is a part of the next operator, and is reported as that.
  bool streams = false;        ///< One of its errors may stand for many elements.
  bool mixes_epochs = false;   ///< An epoch of it is not the same epoch of its input.
  bool skips_errors = false;   ///< So no rewrite may remove one before it.
  bool nests = false;          ///< It runs other datasets, and its seed is for those.
  bool needs_version = false;  ///< Its arguments do not tell what its user code does.
  bool regroups = false;       ///< Its elements are not those of its input, or made of one each.
  bool passes_share =
      false;  ///< The Pass::share that it gives its input holds there. Else it is cleared.
  bool takes_share = false;    ///< It gives each of several processes other elements.
  bool ends_pipeline = false;  ///< Only tuning may follow it.
  int64_t batch_size = 0;      ///< If it makes batches: their size, or kUnknown if that varies.
  /// The input's fields that it needs to give those of its own. If absent, all. An operator that
  /// has this may leave out the fields that Pass::wanted_fields does not name.
  std::function<Fields(const Fields& wanted)> fields_read = {};
  /// For `explain`: what it leaves out, beyond fields, when only these are wanted.
  std::function<std::string(const Fields& wanted)> savings = {};
  /// For a source: text that tells any change to what it holds, now.
  std::function<std::string()> content = {};
  /// For a source: the paths that it reads.
  std::vector<std::string> files = {};
  /// Throws if a dataset before it is unfit. The engine asks it about nested ones as they appear.
  std::function<void(const Dataset& earlier)> demands = {};

  /// One that gives the elements of `input` as they are, to be told how to run them.
  static Operator tuning(std::string name, const Dataset& input);
};

/// As Operator::fields_read, for one that moves rows and does not look into them.
inline Fields same_fields(const Fields& wanted) { return wanted; }

/// An operator in a pipeline.
struct Node {
  Operator op;
  int depth = 0;
  int64_t size = 1;  ///< How many nodes `for_each` visits.
  std::optional<ElementSpec> static_spec = {};

  /// Where a new iterator over this very dataset starts. A restore sets both.
  struct Start {
    ForkSafeMutex mutex;
    uint64_t epoch = 0;
    std::optional<std::vector<uint64_t>> drawn_seeds;
    bool is_after_unfinished = false;
  };
  mutable Start next_start = {};

  /// Visits the inputs, depth first, and then this node.
  void for_each(const std::function<void(const Node&)>& visit) const;
  bool any_of(const std::function<bool(const Operator&)>& test) const;
  /// The Operator::batch_size that its elements still have.
  int64_t batch_size() const;
};

/// The columns with only the wanted fields.
Columns only_fields(const Columns& columns, const Fields& wanted);

}  // namespace feedmill
