#pragma once

#include "feedmill/transforms/collect.h"
#include "feedmill/transforms/pack.h"

namespace feedmill {

/// Decides which elements share a row. An element's numbers are the count of its fields, or 0 to
/// drop it, and then each field's length and that of its row. A group's tag is how much of its
/// first element earlier groups hold. Elements with no values are dropped.
std::unique_ptr<Collector> make_packer(const PackOptions& options, Dims fields);

}  // namespace feedmill
