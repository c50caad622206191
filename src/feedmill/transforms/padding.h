#pragma once

#include "feedmill/tensor/block.h"

namespace feedmill {

/// How the components of a batch are padded. Each nest follows the element's structure. None, or a
/// missing field, means the default, and a bare scalar serves all components below it.
struct Padding {
  /// A dimension of kUnknown, the default, is padded to the largest size in the batch.
  Nest<Shape> padded_shapes = {};
  Element padding_values = {};  ///< Zeros and empty strings by default.
  Element side = {};            ///< Where the padding goes: "right" or "left".
  /// Which end of a row that exceeds its padded shape is cut: "right" or true, or "left". By
  /// default that is an error.
  Element truncate = {};
  Element pad_to_multiple = {};  ///< Rounds up a first dimension that is padded to the largest.
  /// Bools that ask for a mask of the real places, and for int32 lengths. A dict's field gains the
  /// fields `<key>_mask` and `<key>_length`, and any other component becomes a tuple with them.
  Element masks = {};
  Element lengths = {};
};

std::string describe(const Padding& padding);

/// A multiple of all the values of `pad_to_multiple`.
int64_t padding_multiple(const Padding& padding);

/// The spec of a padded batch. Throws if the padding does not fit the elements. `to_boundary` says
/// which components are padded to their bucket's boundary.
ElementSpec padded_spec(const Padding& padding, const ElementSpec& input, int64_t batch_dimension,
                        const Element& to_boundary = {});

/// One padded batch for each group. `boundaries` has each group's.
Columns pad_groups(const Padding& padding, const Columns& rows, const Layout& groups,
                   const Element& to_boundary = {}, Dims boundaries = {});

}  // namespace feedmill
