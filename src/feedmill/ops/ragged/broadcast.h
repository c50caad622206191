#pragma once

#include "feedmill/ops/ragged/tree.h"

// NumPy's broadcasting, for ragged values too: a dense axis of size 1 stretches to any other, and
// else the sizes must be equal. Missing outer axes have size 1.

namespace feedmill {

/// The kind and shape of the result, with `a`'s dtype. Throws if there can be none.
Spec broadcast_specs(const Spec& a, const Spec& b);

/// The frame that all broadcast to.
Frame broadcast_frames(std::vector<Frame> frames);

/// Stretches the trees until they have the same sizes, and the same frame.
void broadcast(std::span<Tree> trees);

/// Throws if the frame would have to change too.
Tree broadcast_to(Tree tree, const Frame& frame);

/// A frame as a tree without values: it has one more axis, of size 0.
Tree hollow(Frame frame, DType dtype = DType::int64);

/// Repeats the one child that each parent has along `axis`, until it has as many as in `target`.
Tree stretch(const Tree& tree, int64_t axis, const Axis& target);

/// The tree with outer axes of size 1 added up to that rank.
Tree with_rank(Tree tree, int64_t rank);

}  // namespace feedmill
