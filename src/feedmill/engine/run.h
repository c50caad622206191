#pragma once

#include <map>

#include "feedmill/engine/dataset.h"
#include "feedmill/ops/effects.h"
#include "feedmill/runtime/executor.h"

namespace feedmill {

class Pacer;

/// What all cursors and tasks of one iterator share. It keeps the pipeline alive for them.
class Run {
 public:
  /// `drawn_seeds` has one for each seed that was not given, in the order of Node::for_each.
  Run(Dataset dataset, const std::vector<uint64_t>& drawn_seeds, bool is_rehearsal);

  const Dataset& dataset() const { return dataset_; }
  const std::shared_ptr<Executor>& executor() const { return executor_; }
  Session& session() { return session_; }

  std::span<const uint64_t> seeds_of(const Node& node) const { return seeds_.at(&node); }
  /// One pacer serves all passes over an operator, so that each need not start with one row.
  std::shared_ptr<Pacer> pacer_of(const Node& node, int stage);

 private:
  Dataset dataset_;
  Session session_;
  std::shared_ptr<Executor> executor_;
  std::map<const Node*, std::vector<uint64_t>> seeds_;
  std::mutex mutex_;
  std::map<std::pair<const Node*, int>, std::shared_ptr<Pacer>> pacers_;
};

}  // namespace feedmill
