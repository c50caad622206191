#pragma once

#include "feedmill/ops/expr.h"

namespace feedmill {

/// The indices of one sparse tensor.
struct Entries {
  const int64_t* indices;
  int64_t count;
  int64_t rank;

  Dims index(int64_t entry) const { return {indices + entry * rank, static_cast<size_t>(rank)}; }
};

inline Entries entries_of(const Column& sparse, int64_t row) {
  return {sparse.indices().row_data<int64_t>(row), sparse.stored().layout.count(row),
          sparse.rank()};
}

/// Whether the indices rise in row-major order, with none repeated.
bool is_canonical(const Entries& entries);

/// The entry numbers in row-major order of their indices; repeated ones keep their order.
std::vector<int64_t> row_major_order(const Entries& entries);

/// Throws, naming the index with `prefix` in front, if one is repeated.
void check_no_repeats(const Entries& entries, const Shape& prefix = {});

namespace sparse {

/// The entries in row-major order. A repeated index is an error.
template <class X>
auto reorder(const X& sp_input) {
  return call(Op("sparse.reorder"), sp_input);
}

/// The entries in row-major order, with the values at a repeated index summed.
template <class X>
auto coalesce(const X& sp_input) {
  return call(Op("sparse.coalesce"), sp_input);
}

}  // namespace sparse
}  // namespace feedmill
