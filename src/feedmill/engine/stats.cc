#include "feedmill/engine/stats.h"

#include <algorithm>

#include "feedmill/engine/run.h"

namespace feedmill {

std::string Stats::bottleneck() const {
  constexpr double kTolerableShare = 0.1;
  const double share = seconds > 0 ? std::min(consumer_wait_seconds / seconds, 1.0) : 0;
  if (share < kTolerableShare)
    return fmt::format("The trainer is the bottleneck: it waited for input {:.0f}% of the time.",
                       100 * share);
  const auto cost = [](const StageStats& stage) { return stage.cpu_seconds + stage.wait_seconds; };
  const auto slowest = std::ranges::max_element(stages, {}, cost);
  double total = 1e-9;
  for (const StageStats& stage : stages) total += cost(stage);
  return fmt::format(
      "The input is the bottleneck: the trainer waited {:.0f}% of the time, and {} (stage {}) took "
      "{:.0f}% of the input's.",
      100 * share, slowest->name, slowest - stages.begin() + 1, 100 * cost(*slowest) / total);
}

std::string Stats::to_string() const {
  std::string text =
      fmt::format("{:<30}{:>14}{:>12}{:>10}{:>10}\n", "stage", "rows", "MB", "CPU s", "wait s");
  std::string skips;
  for (int number = 0; const StageStats& stage : stages) {
    text += fmt::format("{:<3}{:<27}{:>14}{:>12.1f}{:>10.3f}{:>10.3f}\n", ++number, stage.name,
                        stage.rows, static_cast<double>(stage.bytes) / 1e6, stage.cpu_seconds,
                        stage.wait_seconds);
    if (stage.skipped_errors > 0)
      skips += fmt::format("Stage {} skipped {} failed elements. The first: {}\n", number,
                           stage.skipped_errors, stage.first_skipped_error);
  }
  return text + skips + bottleneck();
}

std::vector<StageStats> stage_stats_of(const Run& run) {
  std::vector<StageStats> stages;
  std::set<const Node*> seen;
  run.dataset().node().for_each([&](const Node& node) {
    if (node.op.is_helper || !seen.insert(&node).second) return;
    Meter& meter = *run.meter_of(node);
    const auto blocked = static_cast<double>(meter.blocked_nanoseconds);
    const std::lock_guard lock(meter.mutex);
    stages.push_back({node.op.name, meter.rows, meter.bytes,
                      (static_cast<double>(meter.busy_nanoseconds) - blocked) / 1e9,
                      static_cast<double>(meter.serial_nanoseconds) / 1e9, blocked / 1e9,
                      meter.skipped_errors, meter.first_skipped_error, meter.spans});
  });
  return stages;
}

}  // namespace feedmill
