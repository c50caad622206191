#pragma once

#include <span>
#include <vector>

#include "feedmill/tensor/array.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

/// The shapes of a column's rows, which have one rank, and where each row's values start.
class Layout {
 public:
  /// Rows of one shape.
  static Layout uniform(int64_t rows, Shape shape);
  /// Rows that are all the same values, stored once.
  static Layout repeated(int64_t rows, Shape shape);
  /// Row `i` has the shape `[offsets[i + 1] - offsets[i], inner...]`.
  static Layout from_offsets(Array offsets, const Shape& inner = {});
  /// `dims` holds each row's shape in turn. The result is the simplest layout that fits.
  static Layout from_shapes(int64_t rows, int64_t rank, Dims dims);

  int64_t rows() const { return rows_; }
  int64_t rank() const { return shape_.rank(); }
  /// The dimensions that the rows are known to share; kUnknown for the others.
  const Shape& common_shape() const { return shape_; }
  bool is_uniform() const { return offsets_ == nullptr; }
  bool is_repeated() const { return repeated_; }
  /// Whether rows can differ in their first dimension alone.
  bool shares_inner_shape() const { return shapes_ == nullptr; }

  /// Where a row starts in the column's values. Takes `rows()` too, unless the layout is repeated.
  int64_t begin(int64_t row) const {
    if (offsets_ != nullptr) return (offsets_[row] - offsets_[0]) * stride_;
    return repeated_ ? 0 : row * stride_;
  }
  int64_t count(int64_t row) const {
    return offsets_ != nullptr ? (offsets_[row + 1] - offsets_[row]) * stride_ : stride_;
  }
  int64_t dim(int64_t row, int64_t axis) const {
    if (shapes_ != nullptr) return shapes_[row * rank() + axis];
    return axis == 0 && offsets_ != nullptr ? offsets_[row + 1] - offsets_[row] : shape_[axis];
  }
  Shape shape(int64_t row) const;
  /// The number of values that the column stores.
  int64_t value_count() const { return repeated_ ? stride_ : begin(rows_); }
  int64_t nbytes() const { return offset_array_.nbytes() + shape_array_.nbytes(); }

  Layout slice(int64_t begin, int64_t count) const;
  /// The same first dimensions in front of `inner`. Requires a rank of at least 1.
  Layout with_inner_shape(const Shape& inner) const;
  /// The layout of the given ranges of rows. `value_ranges` gets the values that fill it.
  static Layout join(std::span<const Layout* const> sources, std::span<const Range> ranges,
                     std::vector<Range>& value_ranges);

 private:
  Layout() = default;

  int64_t rows_ = 0;
  Shape shape_;
  int64_t stride_ = 1;  // Values per row if uniform, else per unit of the offsets.
  bool repeated_ = false;
  const int64_t* offsets_ = nullptr;  // Into offset_array_.
  const int64_t* shapes_ = nullptr;   // Into shape_array_.
  Array offset_array_;
  Array shape_array_;
};

/// Collects the shapes of rows, in order.
class LayoutBuilder {
 public:
  explicit LayoutBuilder(int64_t rank) : rank_(rank) {}

  /// Requires the builder's rank.
  void add(Dims shape) {
    for (const int64_t size : shape) dims_.push_back(size);
    ++rows_;
  }
  Layout finish() const { return Layout::from_shapes(rows_, rank_, dims_); }

 private:
  int64_t rank_;
  int64_t rows_ = 0;
  std::vector<int64_t> dims_;
};

/// The first-dimension layout whose row `i` has `length(i)` entries of shape `inner`.
template <class Length>
Layout layout_of_lengths(int64_t rows, const Length& length, const Shape& inner = {}) {
  Array offsets = Array::allocate(DType::int64, rows + 1);
  auto* out = offsets.mutable_data<int64_t>();
  out[0] = 0;
  for (int64_t row = 0; row < rows; ++row) out[row + 1] = out[row] + length(row);
  return Layout::from_offsets(std::move(offsets), inner);
}

}  // namespace feedmill
