#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "feedmill/engine/checkpoint.h"
#include "feedmill/engine/share.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/window.h"

namespace feedmill {

class Run;
struct Node;

/// Which elements of an indexable dataset to read, and in which order.
struct Selection {
  int64_t size;
  /// Replaces positions below `size` by the dataset's indices. Safe from many threads.
  std::function<void(std::span<int64_t>)> to_indices;
};

/// A request to read a dataset once. A one-to-one operator hands it to its input as it is.
struct Pass {
  std::shared_ptr<Run> run;
  uint64_t epoch = 0;
  Checkpoint from = {};
  int64_t end = kNoLimit;                           ///< Nothing from this position on is wanted.
  std::shared_ptr<const Selection> selection = {};  ///< Given only to an indexable dataset.
  const Node* node = nullptr;                       ///< The operator that is being opened.
  /// How far `from` may lie past the end, since it was worked out from a batch that may be short.
  int64_t overshoot = 0;
  /// Other elements may fail with `left_out()`, to spare the work.
  Share share = {};

  /// The pass for the input of an operator that makes anchors.
  Pass restarted_input() const { return {run, epoch, from.input()}; }
  /// For an operator that reads an input from `start` to its end, through cursors of its own.
  Pass unbounded_from(Checkpoint start) const {
    return {run, epoch, std::move(start), kNoLimit, {}, node};
  }
  /// This pass over a dataset whose elements are the `inner` selection of another's.
  Pass selecting(Selection inner) const;
  /// Where the elements from `position` on stand in the pipeline as written.
  std::vector<int64_t> written_positions(int64_t position, int64_t count) const;
  const std::string& operator_name() const;
  /// The operator's seeds: those it was given or drew, or those of the restored state.
  std::span<const uint64_t> seeds() const;
  /// The fields that something after the operator reads; nothing for all.
  const std::optional<std::set<std::string>>& wanted_fields() const;
  const std::shared_ptr<Meter>& meter() const;
  /// Options for a window inside the operator; `stage` counts its windows from 0, up to 1.
  WindowOptions window_options(int stage = 0) const;
};

}  // namespace feedmill
