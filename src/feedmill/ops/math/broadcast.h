#pragma once

#include "feedmill/tensor/dense_column.h"

namespace feedmill {

/// NumPy's broadcast of two shapes, which may have unknown dimensions. Throws if there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);

/// The broadcast shape of each pair of rows.
Layout broadcast_layouts(const Layout& a, const Layout& b);

/// The values of `column` with each row broadcast to its shape in `target`, which must be possible.
Array broadcast_values(const DenseColumn& column, const Layout& target);

}  // namespace feedmill
