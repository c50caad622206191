#include "feedmill/engine/run.h"

#include "feedmill/ops/random/hash.h"
#include "feedmill/runtime/pacer.h"

namespace feedmill {

Run::Run(Dataset dataset, const std::vector<uint64_t>& drawn_seeds, bool is_rehearsal)
    : dataset_(std::move(dataset)), plan_(dataset_.node()) {
  std::vector<StoreUse> uses;
  auto drawn = drawn_seeds.begin();
  dataset_.node().for_each([&](const Node& node) {
    uses.insert(uses.end(), node.op.store_uses.begin(), node.op.store_uses.end());
    std::vector<uint64_t> seeds;
    for (const Seed& seed : node.op.seeds) seeds.push_back(seed.was_drawn ? *drawn++ : seed.value);
    seeds_[&node] = std::move(seeds);
    meters_[&node] = std::make_shared<Meter>();
  });
  session_.emplace(std::move(uses), is_rehearsal);
  ExecutorOptions options = plan_->executor_options();
  // Reading ahead would use up, or leave behind, handles of elements that nobody receives.
  options.read_ahead = !session_->has_outside_effects();
  executor_ = std::make_shared<Executor>(options);
}

Run::Run(const Pass& outer, Dataset dataset, std::shared_ptr<const void> owner,
         const RandomStream& seeds)
    : outer_(outer.run),
      outer_node_(outer.node),
      owner_(std::move(owner)),
      dataset_(std::move(dataset)),
      executor_(outer_->executor()) {
  outer_->check_nested(*outer_node_, dataset_);
  uint64_t drawn = 0;
  dataset_.node().for_each([&](const Node& node) {
    if (!node.op.store_uses.empty())
      throw argument_error("a nested dataset cannot use a SparseTensorsMap");
    for (const std::string& path : node.op.files) outer_->report_file(*outer_node_, path);
    if (node.op.seeds.empty() || seeds_.contains(&node)) return;
    for (const Seed& seed : node.op.seeds)
      seeds_[&node].push_back(seed.was_drawn ? seeds.bits(drawn++) : seed.value);
  });
}

void Run::check_nested(const Node& node, const Dataset& nested) const {
  if (outer_) return outer_->check_nested(*outer_node_, nested);
  for (const Operator* later : plan_->stage(node).demanders) later->demands(nested);
}

void Run::watch_files(const Node& node, const std::shared_ptr<const FileWatcher>& watcher) {
  const std::lock_guard lock(mutex_);
  std::erase_if(file_watchers_, [](const auto& entry) { return entry.second.expired(); });
  node.for_each([&](const Node& earlier) {
    if (&earlier != &node) file_watchers_.emplace(&earlier, watcher);
  });
}

void Run::report_file(const Node& node, const std::string& path) {
  if (outer_) outer_->report_file(*outer_node_, path);
  const std::lock_guard lock(mutex_);
  for (auto [entry, end] = file_watchers_.equal_range(&node); entry != end; ++entry) {
    if (const auto watcher = entry->second.lock()) (*watcher)(path);
  }
}

std::span<const uint64_t> Run::seeds_of(const Node& node) const {
  return node.op.seeds.empty() ? std::span<const uint64_t>() : seeds_.at(&node);
}

const Fields& Run::wanted_fields_of(const Node& node) const {
  static const auto* const all = new Fields;  // Workers outlive statics.
  return outer_ ? *all : plan_->stage(node).wanted;
}

std::shared_ptr<Pacer> Run::pacer_of(const Node& node, int stage) {
  // The datasets that one operator runs are mostly alike.
  if (outer_) return outer_->pacer_of(*outer_node_, 2 * (node.depth + 1) + stage);
  const std::lock_guard lock(mutex_);
  auto& pacer = pacers_[{&node, stage}];
  if (!pacer) pacer = std::make_shared<Pacer>();
  return pacer;
}

}  // namespace feedmill
