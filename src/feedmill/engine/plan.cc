#include "feedmill/engine/plan.h"

#include <fmt/format.h>

#include "feedmill/runtime/host_limits.h"

namespace feedmill {
namespace {

/// The last value that the pipeline gives for an option.
template <class T>
std::optional<T> option(const Node& last, std::optional<T> Options::* field) {
  std::optional<T> value;
  last.for_each([&](const Node& node) {
    if (node.op.options.*field) value = node.op.options.*field;
  });
  return value;
}

ExecutorOptions options_of(const Node& last) {
  int64_t threads = default_thread_count();
  last.for_each([&](const Node& node) { threads = std::max(threads, node.op.min_threads); });
  threads = option(last, &Options::threads).value_or(threads);
  const bool runs_user_code = last.any_of(&Operator::runs_user_code);
  return {.threads = static_cast<int>(threads),
          .memory_limit = option(last, &Options::memory_limit).value_or(default_memory_limit()),
          .block_rows = option(last, &Options::block_rows).value_or(0),
          .consumer_helps = !runs_user_code,
          .cpus = static_cast<int>(runs_user_code ? threads : std::min(threads, host_cpu_count()))};
}

std::string notes_on(const Node& node, const Plan::Stage& stage) {
  const Fields& wanted = stage.wanted;
  std::vector<std::string> notes;
  if (node.op.picks_indices) notes.emplace_back("moved to its input's indices");
  if (node.op.inputs.empty() && node.op.indexable && !node.op.streams)
    notes.emplace_back("read by index");
  if (node.op.runs_user_code) notes.emplace_back("calls user code");
  if (wanted && node.op.fields_read)
    notes.push_back(fmt::format("only the fields [{}]", fmt::join(*wanted, ", ")));
  if (stage.may_skip_work && node.op.savings) notes.push_back(node.op.savings(wanted));
  std::erase(notes, "");
  return notes.empty() ? "" : fmt::format(": {}", fmt::join(notes, "; "));
}

}  // namespace

Plan::Plan(const Node& last)
    : last_(last),
      optimizes_(option(last, &Options::optimize).value_or(true)),
      executor_options_(options_of(last)) {
  add(last, {std::nullopt, &last, optimizes_});
}

void Plan::add(const Node& node, Stage stage) {
  const auto [place, is_new] = stages_.emplace(&node, stage);
  Stage& own = place->second;
  if (!is_new) {  // It feeds several operators, and serves them all.
    own.wanted&& stage.wanted ? own.wanted->merge(*stage.wanted) : own.wanted.reset();
    own.may_skip_work &= stage.may_skip_work;
    own.demanders.insert(own.demanders.end(), stage.demanders.begin(), stage.demanders.end());
  }
  if (node.op.demands) stage.demanders.push_back(&node.op);
  stage.may_skip_work &= !node.op.skips_errors;
  stage.wanted =
      stage.may_skip_work && node.op.fields_read ? node.op.fields_read(own.wanted) : std::nullopt;
  for (const Dataset& input : node.op.inputs) {
    stage.reported_as = input.node().op.is_helper ? own.reported_as : &input.node();
    add(input.node(), stage);
  }
}

std::string Plan::explain() const {
  std::string text = fmt::format("{} threads run these tasks ahead of need, within {} MiB:\n",
                                 executor_options_.threads, executor_options_.memory_limit >> 20);
  int task = 0;
  bool starts_task = false;
  last_.for_each([&](const Node& node) {
    starts_task |= !node.op.fuses || node.op.inputs.size() != 1;
    if (node.op.is_helper) return;
    if (std::exchange(starts_task, false)) text += fmt::format("task {}\n", ++task);
    text += fmt::format("  {}{}\n", node.op.name, notes_on(node, stage(node)));
  });
  return text;
}

}  // namespace feedmill
