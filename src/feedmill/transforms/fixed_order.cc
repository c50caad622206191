#include "feedmill/transforms/fixed_order.h"

#include <algorithm>

#include "feedmill/engine/node.h"

namespace feedmill {

bool is_unseeded(const Operator& op) {
  return !op.nests && std::ranges::any_of(op.seeds, &Seed::was_drawn);
}

void check_same_in_every_epoch(const Dataset& input) {
  bool has_random_values = false;
  input.node().for_each([&](const Node& node) {
    has_random_values |= node.op.draws_values;
    if (has_random_values && node.op.reads_values) {
      throw argument_error(
          "split: the {} before it may depend on random ops, which draw anew in each epoch, so the "
          "parts would overlap; split first",
          node.op.name);
    }
    if (node.op.reshuffles || (is_unseeded(node.op) && !node.op.draws_values)) {
      throw argument_error(
          "split: the {0} before it changes the order between epochs or runs, so the parts would "
          "overlap; split first and {0} each part, or give {0} a seed and "
          "reshuffle_each_iteration=False",
          node.op.name);
    }
  });
}

void check_same_in_every_process(std::string_view name, const Dataset& input) {
  const Operator* unseeded = nullptr;
  input.node().for_each([&](const Node& node) {
    if (is_unseeded(node.op)) unseeded = &node.op;
    if (unseeded == nullptr || (unseeded->draws_values && !node.op.reads_values)) return;
    throw argument_error(
        "{}: each process would see other elements, so the shares would overlap; give a seed to "
        "{}{}",
        name, unseeded->draws_values ? "the random ops of " : "", unseeded->name);
  });
}

}  // namespace feedmill
