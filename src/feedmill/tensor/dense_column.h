#pragma once

#include "feedmill/tensor/layout.h"
#include "feedmill/tensor/tensor.h"

namespace feedmill {

/// Many dense tensors of one dtype and rank, with their values end to end.
struct DenseColumn {
  Layout layout;
  Array values;  ///< Exactly `layout.value_count()` of them.

  static DenseColumn repeated(const Tensor& tensor, int64_t rows) {
    return {Layout::repeated(rows, tensor.shape()), tensor.values()};
  }
  /// One scalar a row.
  static DenseColumn scalars(Array values) {
    return {Layout::uniform(values.size(), {}), std::move(values)};
  }

  int64_t rows() const { return layout.rows(); }
  DType dtype() const { return values.dtype(); }
  template <class T>
  const T* row_data(int64_t row) const {
    return values.data<T>() + layout.begin(row);
  }
  /// The first value of a row of an int64 column.
  int64_t integer(int64_t row) const { return *row_data<int64_t>(row); }
  /// The values of a row of an int64 column.
  Dims integers(int64_t row) const {
    return {row_data<int64_t>(row), static_cast<size_t>(layout.count(row))};
  }

  // These share the column's memory.
  Tensor row(int64_t row) const {
    return {values.slice(layout.begin(row), layout.count(row)), layout.shape(row)};
  }
  DenseColumn slice(int64_t begin, int64_t count) const;

  /// The same rows, each with values of its own, so that `values` can be walked flat.
  DenseColumn unrepeated() const;
};

/// The given ranges of rows, copied. Requires at least one source, and one dtype and rank.
DenseColumn join(std::span<const DenseColumn* const> sources, std::span<const Range> ranges);

}  // namespace feedmill
