#pragma once

#include <optional>
#include <string>

#include "feedmill/tensor/dtype.h"
#include "feedmill/tensor/shape.h"

namespace feedmill {

enum class Kind : uint8_t { dense, sparse, ragged };

/// "dense", "sparse" or "ragged".
std::string_view name_of(Kind kind);

/// What is known of one component in every element of a dataset.
struct Spec {
  Kind kind = Kind::dense;
  DType dtype = DType::float32;
  std::optional<Shape> shape = {};  ///< Absent if even the rank is unknown.
  /// A ragged spec with 0 describes dense values that `batch` makes ragged: the rows of a matrix.
  int64_t ragged_rank = 0;

  static Spec dense(DType dtype, Shape shape) { return {Kind::dense, dtype, std::move(shape)}; }
  static Spec sparse(DType dtype, Shape shape) { return {Kind::sparse, dtype, std::move(shape)}; }
  static Spec ragged(DType dtype, Shape shape, int64_t ragged_rank) {
    return {Kind::ragged, dtype, std::move(shape), ragged_rank};
  }

  /// Dense for 0, and else ragged.
  static Spec with_ragged_rank(DType dtype, Shape shape, int64_t ragged_rank) {
    return {ragged_rank > 0 ? Kind::ragged : Kind::dense, dtype, std::move(shape), ragged_rank};
  }

  /// Requires a known rank.
  int64_t rank() const { return shape->rank(); }
  /// The kind of the values themselves, which is dense at ragged rank 0.
  Kind value_kind() const { return kind == Kind::ragged && ragged_rank == 0 ? Kind::dense : kind; }
  /// Whether some value satisfies both specs.
  bool is_compatible_with(const Spec& other) const;
  bool operator==(const Spec& other) const = default;
};

/// As "sparse float32[None, 3]".
std::string to_string(const Spec& spec);

}  // namespace feedmill
