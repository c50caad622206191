#pragma once

#include "feedmill/engine/dataset.h"

// What operators demand of the randomness before them. Each throws, and names the remedy.
namespace feedmill {

/// Whether it draws by a seed that was not given. Nested datasets are asked as they appear.
bool is_unseeded(const Operator& op);

/// For `split`: the same elements stand at the same places in every epoch and run.
void check_same_in_every_epoch(const Dataset& input);

/// For the operator `name`: they do so in every process, epoch by epoch.
void check_same_in_every_process(std::string_view name, const Dataset& input);

}  // namespace feedmill
