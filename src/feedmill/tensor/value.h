#pragma once

#include "feedmill/tensor/ragged_tensor.h"
#include "feedmill/tensor/sparse_tensor.h"
#include "feedmill/tensor/spec.h"
#include "feedmill/tensor/tensor.h"

namespace feedmill {

/// A value or column of any kind is a list of dense parts, and the first holds the stored values.
/// A sparse one goes on with these two; a ragged one with its partitions, outermost first.
inline constexpr size_t kIndicesPart = 1;
inline constexpr size_t kDenseShapePart = 2;

/// A dense, sparse or ragged value.
class Value {
 public:
  using Parts = boost::container::small_vector<Tensor, 1>;

  Value(const Tensor& dense) { parts_.push_back(dense); }
  Value(Tensor&& dense) { parts_.push_back(std::move(dense)); }
  Value(const SparseTensor& sparse);
  Value(const RaggedTensor& ragged);
  /// Requires parts that are valid for the kind.
  Value(Kind kind, Parts parts);

  /// Numbers as a program spells them, which take the dtype of whatever they meet.
  static Value literal(Tensor numbers);
  bool is_literal() const { return literal_; }

  Kind kind() const { return kind_; }
  DType dtype() const { return parts_[0].dtype(); }
  const Parts& parts() const { return parts_; }
  int64_t rank() const;
  Spec spec() const;
  int64_t nbytes() const;
  /// The same structure around other stored values. Requires as many of them.
  Value with_stored(Array values) const;

  /// Puts a copy of a part's values in their place.
  void replace_storage(size_t part, Array copy) {
    parts_[part] = {std::move(copy), parts_[part].shape()};
  }

  // Each of these throws if the value is of another kind.
  const Tensor& dense_part() const {
    if (kind_ != Kind::dense) expect(Kind::dense);
    return parts_[0];
  }
  Tensor dense() const { return dense_part(); }
  SparseTensor sparse() const;
  RaggedTensor ragged() const;

  bool operator==(const Value& other) const {
    return kind_ == other.kind_ && parts_ == other.parts_;
  }

 private:
  friend struct Block;

  void expect(Kind kind) const;

  Kind kind_ = Kind::dense;
  bool literal_ = false;
  Parts parts_;
  std::shared_ptr<IndexMemo> memo_;  // Of a sparse value.
};

}  // namespace feedmill
