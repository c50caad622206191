#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/state.h"

// Which epoch a dataset's next iterator reads, and with which seeds.

namespace feedmill {

/// Where an iterator with these options starts. Unless it peeks, the dataset moves on to the epoch
/// after, with the same seeds.
State take_start(const Dataset& dataset, const IteratorOptions& options);

/// Says that an iterator has given all of its epoch.
void finish_epoch(const Dataset& dataset, uint64_t epoch);

uint64_t next_epoch(const Dataset& dataset);
void set_next_epoch(const Dataset& dataset, uint64_t epoch);

/// The state at the start of an epoch.
std::string start_state(const Dataset& dataset, uint64_t epoch);

/// Gives a copy of a pipeline, which nothing else shares or has read yet, the epoch and the drawn
/// seeds of the original's state. Throws if the pipelines differ.
void adopt_state(const Dataset& copy, const std::string& state);

}  // namespace feedmill
