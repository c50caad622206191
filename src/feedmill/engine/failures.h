#pragma once

#include "feedmill/engine/pass.h"
#include "feedmill/tensor/block.h"

// How an exception becomes a failed element.

namespace feedmill {

/// The exception being handled. If it is an Error, it now names the pass's operator, the element at
/// `position` of the pass, and the origin if there is one.
std::exception_ptr blame_current_exception(const Pass& pass, int64_t position,
                                           const Origin* origin = nullptr);

/// Gets rows that have not failed, and the position of the first.
using GoodRowsFunction = std::function<Block(const Block& good, int64_t position)>;

/// Applies `function` to a block of consecutive groups of `group_rows` rows, which starts at
/// `position`. The function sees only good rows. A group that holds a failed row, or on which the
/// function throws, gives one failed row in its place. The function may be called again on parts of
/// the block to find those groups.
Block apply_to_good_rows(const Pass& pass, const Block& block, int64_t position, int64_t group_rows,
                         const GoodRowsFunction& function);

/// A block of one row that fails with that error.
Block failure_of(const Pass& pass, int64_t position, Error error);

}  // namespace feedmill
