#pragma once

#include <map>
#include <mutex>

#include "feedmill/engine/plan.h"
#include "feedmill/runtime/meter.h"

namespace feedmill {

class Pacer;
class RandomStream;

/// What all cursors and tasks of one iterator share. It keeps the pipeline alive for them.
class Run {
 public:
  /// `drawn_seeds` has one for each seed that was not given, in the order of Node::for_each.
  Run(Dataset dataset, const std::vector<uint64_t>& drawn_seeds, bool is_rehearsal);

  /// For a dataset inside the operator of `outer`. Its unseeded operators draw from `seeds`. Throws
  /// if it is unfit for what follows.
  Run(const Pass& outer, Dataset dataset, std::shared_ptr<const void> owner,
      const RandomStream& seeds);

  const Dataset& dataset() const { return dataset_; }
  const std::shared_ptr<Executor>& executor() const { return executor_; }
  Session& session() { return outer_ ? outer_->session() : *session_; }
  bool is_nested() const { return outer_ != nullptr; }
  bool optimizes() const { return outer_ ? outer_->optimizes() : plan_->optimizes(); }

  std::span<const uint64_t> seeds_of(const Node& node) const;
  const Fields& wanted_fields_of(const Node& node) const;
  bool may_skip_work_in(const Node& node) const {
    return !outer_ && plan_->stage(node).may_skip_work;
  }
  /// A nested dataset is charged to the operator that runs it.
  const std::shared_ptr<Meter>& meter_of(const Node& node) const {
    return outer_ ? outer_->meter_of(*outer_node_) : meters_.at(plan_->stage(node).reported_as);
  }
  /// One pacer serves all passes over an operator, so that each need not start with one row.
  std::shared_ptr<Pacer> pacer_of(const Node& node, int stage);

  using FileWatcher = std::function<void(const std::string& path)>;
  /// While the watcher lives, it hears of the files that are reported for operators before `node`.
  void watch_files(const Node& node, const std::shared_ptr<const FileWatcher>& watcher);
  /// Says that the operator's elements depend on a file which its arguments do not name.
  void report_file(const Node& node, const std::string& path);

 private:
  void check_nested(const Node& node, const Dataset& nested) const;

  std::shared_ptr<Run> outer_;
  const Node* outer_node_ = nullptr;
  std::shared_ptr<const void> owner_;
  Dataset dataset_;
  std::optional<Plan> plan_;
  std::optional<Session> session_;
  std::shared_ptr<Executor> executor_;
  std::map<const Node*, std::vector<uint64_t>> seeds_;
  std::map<const Node*, std::shared_ptr<Meter>> meters_;
  std::mutex mutex_;
  std::map<std::pair<const Node*, int>, std::shared_ptr<Pacer>> pacers_;
  std::multimap<const Node*, std::weak_ptr<const FileWatcher>> file_watchers_;
};

}  // namespace feedmill
