#include "feedmill/tensor/dense_column.h"

#include <algorithm>

namespace feedmill {

DenseColumn DenseColumn::slice(int64_t begin, int64_t count) const {
  if (layout.is_repeated()) return {layout.slice(begin, count), values};
  const int64_t first = layout.begin(begin);
  return {layout.slice(begin, count), values.slice(first, layout.begin(begin + count) - first)};
}

DenseColumn DenseColumn::unrepeated() const {
  if (!layout.is_repeated()) return *this;
  Layout flat = Layout::uniform(rows(), layout.common_shape());
  if (rows() == 1) return {std::move(flat), values};
  ArrayBuilder copies(dtype(), flat.value_count());
  if (values.size() == 1) {
    copies.append_copies(values, 0, rows());
  } else {
    while (copies.size() < flat.value_count()) copies.append(values);
  }
  return {std::move(flat), copies.finish()};
}

DenseColumn join(std::span<const DenseColumn* const> sources, std::span<const Range> ranges) {
  const DenseColumn& first = *sources[0];
  const bool one_constant = std::all_of(sources.begin(), sources.end(), [&](const DenseColumn* s) {
    return s->layout.is_repeated() && s->values.data() == first.values.data() &&
           s->layout.common_shape() == first.layout.common_shape();
  });
  if (one_constant) {
    int64_t rows = 0;
    for (const Range& range : ranges) rows += range.count;
    return first.slice(0, rows);
  }

  boost::container::small_vector<const Layout*, 16> layouts;
  boost::container::small_vector<const Array*, 16> arrays;
  bool rows_are_values = true;
  for (const DenseColumn* source : sources) {
    layouts.push_back(&source->layout);
    arrays.push_back(&source->values);
    rows_are_values &= source->layout.rank() == 0 && !source->layout.is_repeated();
  }
  const std::span values(arrays.data(), arrays.size());
  if (rows_are_values) return DenseColumn::scalars(join(values, ranges));
  std::vector<Range> value_ranges;
  Layout layout = Layout::join({layouts.data(), layouts.size()}, ranges, value_ranges);
  return {std::move(layout), join(values, value_ranges)};
}

}  // namespace feedmill
