#include "feedmill/tensor/column_builder.h"

namespace feedmill {

void ColumnBuilder::start_copying() {
  constexpr int64_t kMostBytesAhead = 1 << 20;  // The first row may be far larger than the rest.
  const int64_t rows =
      std::max<int64_t>(std::min(expected_rows_, kMostBytesAhead / (first_.nbytes() + 1)), 2);
  for (const Tensor& part : first_.parts()) {
    const int64_t characters = part.values().nbytes() - part.size() * item_size(part.dtype());
    parts_.push_back({LayoutBuilder(part.rank()),
                      ArrayBuilder(part.dtype(), rows * part.size(), rows * characters)});
  }
  add(first_);
}

Column ColumnBuilder::finish() {
  if (parts_.empty()) return Column::of(std::array{&std::as_const(first_)});
  std::vector<DenseColumn> parts;
  parts.reserve(parts_.size());
  for (Part& part : parts_) parts.push_back({part.shapes.finish(), part.values.finish()});
  return {first_.kind(), std::move(parts)};
}

}  // namespace feedmill
