#pragma once

#include <atomic>

#include "feedmill/tensor/tensor.h"

namespace feedmill {

/// Marks a constructor that skips validation, for parts that are known to be valid.
struct Unchecked {};

/// What ops have found out about one array of indices, so that they need not read it again.
struct IndexMemo {
  IndexMemo() = default;
  IndexMemo(const IndexMemo&) = delete;
  IndexMemo& operator=(const IndexMemo&) = delete;
  ~IndexMemo() { delete known.load(); }

  std::atomic<const Opaque*> known = nullptr;  ///< Set at most once.
};

/// A tensor of any rank in coordinate form. Entries stay in the order given.
class SparseTensor {
 public:
  /// `indices` is an int64 [n, rank] inside `dense_shape`, and `values` is [n]; throws otherwise.
  SparseTensor(Tensor indices, Tensor values, Shape dense_shape);
  SparseTensor(Unchecked /*tag*/, Tensor indices, Tensor values, Shape dense_shape,
               std::shared_ptr<IndexMemo> memo = std::make_shared<IndexMemo>())
      : indices_(std::move(indices)),
        values_(std::move(values)),
        dense_shape_(std::move(dense_shape)),
        memo_(std::move(memo)) {}

  const Tensor& indices() const { return indices_; }
  const Tensor& values() const { return values_; }
  const Shape& dense_shape() const { return dense_shape_; }
  const std::shared_ptr<IndexMemo>& memo() const { return memo_; }
  DType dtype() const { return values_.dtype(); }
  int64_t rank() const { return dense_shape_.rank(); }
  int64_t entry_count() const { return values_.size(); }
  Dims index(int64_t entry) const {
    return {indices_.values().data<int64_t>() + entry * rank(), static_cast<size_t>(rank())};
  }

 private:
  Tensor indices_;
  Tensor values_;
  Shape dense_shape_;
  std::shared_ptr<IndexMemo> memo_;
};

/// Throws unless the shapes of a sparse tensor's parts agree with each other.
void check_sparse_shapes(Dims indices, Dims values, int64_t rank);

/// Throws, naming the first offender, unless all `count` indices lie inside `dense_shape`.
void check_sparse_indices(const int64_t* indices, int64_t count, Dims dense_shape);

}  // namespace feedmill
