#include "feedmill/ops/telling_rows.h"

#include <algorithm>

namespace feedmill {
namespace {

struct VaryingSize {
  const Layout* layout;
  int64_t axis;

  int64_t operator()(int64_t row) const { return layout->dim(row, axis); }
};

}  // namespace

std::vector<int64_t> telling_rows(std::span<const Column> operands) {
  std::vector<VaryingSize> sizes;
  std::vector<const Layout*> with_inner_sizes;
  for (const Column& operand : operands) {
    if (operand.kind == Kind::sparse) continue;
    for (const DenseColumn& part : operand.parts) {
      if (part.layout.rank() > 1) with_inner_sizes.push_back(&part.layout);
      for (int64_t axis = 0; axis < part.layout.rank(); ++axis) {
        if (part.layout.common_shape()[axis] == kUnknown) sizes.push_back({&part.layout, axis});
      }
    }
  }
  if (sizes.empty()) return {};

  std::vector<int64_t> rows;
  const int64_t count = operands[0].rows();
  for (const Layout* layout : with_inner_sizes) {
    for (int64_t row = 0; row < count; ++row) {
      const auto is_new = [&](const VaryingSize& size) { return size(row) != size(rows.back()); };
      if (layout->count(row) == 0 && (rows.empty() || std::ranges::any_of(sizes, is_new)))
        rows.push_back(row);
    }
  }
  for (const VaryingSize& size : sizes) {
    std::pair least(size(0), int64_t{0});
    std::pair most = least;
    for (int64_t row = 1; row < count; ++row) {
      const int64_t own = size(row);
      if (own < least.first) least = {own, row};
      if (own > most.first) most = {own, row};
    }
    rows.insert(rows.end(), {least.second, most.second});
  }
  return rows;
}

}  // namespace feedmill
