#include "feedmill/engine/run.h"

#include "feedmill/engine/node.h"
#include "feedmill/runtime/host_limits.h"
#include "feedmill/runtime/pacer.h"

namespace feedmill {
namespace {

std::vector<StoreUse> store_uses(const Node& last) {
  std::vector<StoreUse> uses;
  last.for_each([&](const Node& node) {
    uses.insert(uses.end(), node.op.store_uses.begin(), node.op.store_uses.end());
  });
  return uses;
}

/// The last value that the pipeline gives for an option.
template <class T>
std::optional<T> option(const Node& last, std::optional<T> Options::*field) {
  std::optional<T> value;
  last.for_each([&](const Node& node) {
    if (node.op.options.*field) value = node.op.options.*field;
  });
  return value;
}

ExecutorOptions executor_options(const Node& last, bool read_ahead) {
  int64_t threads = default_thread_count();
  bool runs_user_code = false;
  last.for_each([&](const Node& node) {
    threads = std::max(threads, node.op.min_threads);
    runs_user_code |= node.op.runs_user_code;
  });
  return {.threads = static_cast<int>(option(last, &Options::threads).value_or(threads)),
          .memory_limit = option(last, &Options::memory_limit).value_or(default_memory_limit()),
          .block_rows = option(last, &Options::block_rows).value_or(0),
          .read_ahead = read_ahead,
          .consumer_helps = !runs_user_code};
}

}  // namespace

Run::Run(Dataset dataset, const std::vector<uint64_t>& drawn_seeds, bool is_rehearsal)
    : dataset_(std::move(dataset)), session_(store_uses(dataset_.node()), is_rehearsal) {
  // Reading ahead would use up, or leave behind, handles of elements that nobody receives.
  const bool read_ahead = !session_.has_outside_effects();
  executor_ = std::make_shared<Executor>(executor_options(dataset_.node(), read_ahead));
  auto drawn = drawn_seeds.begin();
  dataset_.node().for_each([&](const Node& node) {
    std::vector<uint64_t> seeds;
    for (const Seed& seed : node.op.seeds) seeds.push_back(seed.was_drawn ? *drawn++ : seed.value);
    seeds_[&node] = std::move(seeds);
  });
}

std::shared_ptr<Pacer> Run::pacer_of(const Node& node, int stage) {
  const std::lock_guard lock(mutex_);
  auto& pacer = pacers_[{&node, stage}];
  if (!pacer) pacer = std::make_shared<Pacer>();
  return pacer;
}

}  // namespace feedmill
