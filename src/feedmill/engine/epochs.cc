#include "feedmill/engine/epochs.h"

#include "feedmill/engine/node.h"

namespace feedmill {
namespace {

std::vector<uint64_t> seeds_drawn_at_build(const Node& last) {
  std::vector<uint64_t> seeds;
  last.for_each([&](const Node& node) {
    for (const Seed& seed : node.op.seeds) {
      if (seed.was_drawn) seeds.push_back(seed.value);
    }
  });
  return seeds;
}

State decoded(const std::string& bytes, const Dataset& dataset) {
  State state = decode_state(bytes, dataset);
  if (state.drawn_seeds.size() != seeds_drawn_at_build(dataset.node()).size())
    throw data_error("the state lacks a seed");
  return state;
}

/// Whether processes that are in different epochs would get shares that overlap.
bool needs_agreed_epoch(const Node& last) {
  bool needs = false;
  last.for_each([&](const Node& node) {
    needs = needs || (node.op.takes_share && node.any_of(&Operator::reshuffles));
  });
  return needs;
}

}  // namespace

State take_start(const Dataset& dataset, const IteratorOptions& options) {
  State state = options.state ? decoded(*options.state, dataset) : State();
  if (options.state && options.epoch.value_or(state.epoch) != state.epoch)
    throw argument_error("epoch is {}, but the state is in epoch {}", *options.epoch, state.epoch);
  Node::Start& next = dataset.node().next_start;
  const std::lock_guard lock(next.mutex);
  if (!options.state)
    state = {options.epoch.value_or(next.epoch),
             next.drawn_seeds ? *next.drawn_seeds : seeds_drawn_at_build(dataset.node())};
  if (options.peek) return state;
  if (next.is_after_unfinished && !options.state && !options.epoch &&
      needs_agreed_epoch(dataset.node())) {
    throw argument_error(
        "epoch {} of this sharded, reshuffling dataset was not read to its end. If only some ranks "
        "started it, their shares of the next would overlap; say which epoch to read with "
        "iterator(epoch=), and look at an element with peek()",
        next.epoch - 1);
  }
  next.epoch = state.epoch + 1;
  next.drawn_seeds = state.drawn_seeds;
  next.is_after_unfinished = true;
  return state;
}

void finish_epoch(const Dataset& dataset, uint64_t epoch) {
  Node::Start& next = dataset.node().next_start;
  const std::lock_guard lock(next.mutex);
  if (next.epoch == epoch + 1) next.is_after_unfinished = false;
}

uint64_t next_epoch(const Dataset& dataset) { return take_start(dataset, {.peek = true}).epoch; }

void set_next_epoch(const Dataset& dataset, uint64_t epoch) {
  Node::Start& next = dataset.node().next_start;
  const std::lock_guard lock(next.mutex);
  next.epoch = epoch;
}

std::string start_state(const Dataset& dataset, uint64_t epoch) {
  return encode_state(take_start(dataset, {.epoch = epoch, .peek = true}), dataset);
}

void adopt_state(const Dataset& copy, const std::string& state) {
  const State original = decoded(state, copy);
  auto drawn = original.drawn_seeds.begin();
  copy.node().for_each([&](const Node& node) {
    for (Seed& seed : const_cast<Node&>(node).op.seeds) {
      if (seed.was_drawn) seed.value = *drawn++;
    }
  });
  set_next_epoch(copy, original.epoch);
}

}  // namespace feedmill
