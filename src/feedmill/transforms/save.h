#pragma once

#include "feedmill/engine/cursor.h"
#include "feedmill/engine/dataset.h"

namespace feedmill {

/// Writes the dataset's epoch 0 to a block file, which appears whole or not at all. Throws the
/// error of any element that fails.
void save(const Dataset& dataset, const std::string& path);

/// A dataset without elements that does that when it is read, for callers that must stay
/// responsive.
Dataset saving(const Dataset& dataset, const std::string& path);

/// Gives the operator's input from the start, in the pass's epoch, and writes it to a block file.
/// That is published if the input ends and no element has failed; `stamp` is called then.
CursorPtr writing_cursor(const Pass& pass, const std::string& path,
                         std::function<std::string()> stamp);

/// The spec itself. Throws if it has variants.
ElementSpec storable_spec(const ElementSpec& spec);

}  // namespace feedmill
