#pragma once

#include <vector>

#include "feedmill/tensor/dense_column.h"
#include "feedmill/tensor/value.h"

namespace feedmill {

/// One component of many elements. Row `i` of the parts makes up the parts of value `i`.
struct Column {
  Kind kind = Kind::dense;
  std::vector<DenseColumn> parts;

  Column(DenseColumn dense) { parts.push_back(std::move(dense)); }
  Column(Kind kind, std::vector<DenseColumn> parts) : kind(kind), parts(std::move(parts)) {}
  static Column sparse(DenseColumn indices, DenseColumn values, DenseColumn dense_shape);
  static Column repeated(const Value& value, int64_t rows);
  /// Copies at least one value, all of one kind, dtype and rank. A single one is shared instead.
  static Column of(std::span<const Value* const> values);

  int64_t rows() const { return parts[0].rows(); }
  DType dtype() const { return parts[0].dtype(); }
  /// The stored values, whatever the kind.
  const DenseColumn& stored() const { return parts[0]; }
  const DenseColumn& indices() const { return parts[kIndicesPart]; }
  const DenseColumn& dense_shape() const { return parts[kDenseShapePart]; }
  int64_t ragged_rank() const { return kind == Kind::ragged ? std::ssize(parts) - 1 : 0; }
  /// The partition of ragged dimension `level`, counted from the outside.
  const DenseColumn& partition(int64_t level) const { return parts[level + 1]; }
  bool is_uniform(int64_t level) const {
    return is_uniform_partition(partition(level).layout.rank());
  }
  /// Whether all rows are one value, stored once.
  bool is_repeated() const;
  int64_t rank() const;
  /// The size of a row's first dimension. Requires a rank of at least 1.
  int64_t length(int64_t row) const;
  /// What the rows are known to have in common.
  Spec spec() const;
  int64_t nbytes() const;

  // These share the column's memory.
  Value row(int64_t row) const;
  Column slice(int64_t begin, int64_t count) const;
  Column with_stored(DenseColumn values) const;
};

/// The given ranges of rows, copied. Requires at least one source, and one kind, dtype and rank.
Column join(std::span<const Column* const> sources, std::span<const Range> ranges);

}  // namespace feedmill
