#pragma once

#include <map>

#include "feedmill/engine/node.h"
#include "feedmill/runtime/executor.h"

namespace feedmill {

/// How a pipeline runs: its options, and what each operator learns from those after it.
class Plan {
 public:
  explicit Plan(const Node& last);

  struct Stage {
    Fields wanted;
    const Node* reported_as;
    bool may_skip_work;  ///< Whose result nothing reads, and its errors with it.
    std::vector<const Operator*> demanders = {};
  };
  const Stage& stage(const Node& node) const { return stages_.at(&node); }

  bool optimizes() const { return optimizes_; }
  const ExecutorOptions& executor_options() const { return executor_options_; }

  /// A line for each operator, grouped by the tasks that run them.
  std::string explain() const;

 private:
  void add(const Node& node, Stage stage);

  const Node& last_;
  bool optimizes_;
  ExecutorOptions executor_options_;
  std::map<const Node*, Stage> stages_;
};

}  // namespace feedmill
