#pragma once

#include "feedmill/engine/dataset.h"

namespace feedmill {

/// What becomes of a last round that has fewer elements than there are ranks.
enum class Remainder : uint8_t {
  drop,
  keep,  ///< Some ranks take one step more.
  pad,   ///< Elements are tuples of a batch, filled up to its full size, and a mask of the real
         ///< rows.
};

/// Deals the elements out to the ranks in turn. It comes last in a pipeline. A state that any rank
/// saved after the same number of steps resumes on every rank, at any world size.
Transform distribute(int64_t rank, int64_t world_size, Remainder remainder);

}  // namespace feedmill
