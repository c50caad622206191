#include "feedmill/tensor/value.h"

#include "feedmill/runtime/error.h"

namespace feedmill {

Value::Value(const SparseTensor& sparse)
    : kind_(Kind::sparse),
      parts_{sparse.values(), sparse.indices(),
             Tensor(array_of(Dims(sparse.dense_shape())), {sparse.rank()})},
      memo_(sparse.memo()) {}

Value::Value(Kind kind, Parts parts)
    : kind_(parts.size() == 1 ? Kind::dense : kind), parts_(std::move(parts)) {
  if (kind_ == Kind::sparse) memo_ = std::make_shared<IndexMemo>();
}

Value::Value(const RaggedTensor& ragged) : kind_(Kind::ragged), parts_{ragged.flat_values()} {
  for (const Tensor& partition : ragged.partitions()) parts_.push_back(partition);
}

Value Value::literal(Tensor numbers) {
  Value value(std::move(numbers));
  value.literal_ = true;
  return value;
}

int64_t Value::rank() const {
  if (kind_ == Kind::sparse) return parts_[kDenseShapePart].size();
  return parts_[0].rank() + std::ssize(parts_) - 1;
}

Spec Value::spec() const {
  if (kind_ == Kind::dense) return Spec::dense(dtype(), parts_[0].shape());
  if (kind_ == Kind::sparse) {
    return Spec::sparse(dtype(), Shape(parts_[kDenseShapePart].span<int64_t>()));
  }
  const int64_t ragged_rank = std::ssize(parts_) - 1;
  Shape outer{row_count(parts_[1])};
  for (size_t part = 1; part < parts_.size(); ++part) outer.push_back(uniform_length(parts_[part]));
  return Spec::ragged(dtype(), outer + parts_[0].shape().from_axis(1), ragged_rank);
}

int64_t Value::nbytes() const {
  int64_t bytes = 0;
  for (const Tensor& part : parts_) bytes += part.values().nbytes();
  return bytes;
}

Value Value::with_stored(Array values) const {
  Value value = *this;
  value.literal_ = false;
  value.parts_[0] = Tensor(std::move(values), parts_[0].shape());
  return value;
}

void Value::expect(Kind kind) const {
  if (kind != kind_) throw type_error("the value is {}, not {}", name_of(kind_), name_of(kind));
}

SparseTensor Value::sparse() const {
  expect(Kind::sparse);
  return {Unchecked{}, parts_[kIndicesPart], parts_[0],
          Shape(parts_[kDenseShapePart].span<int64_t>()), memo_};
}

RaggedTensor Value::ragged() const {
  expect(Kind::ragged);
  return {Unchecked{}, parts_[0], {parts_.begin() + 1, parts_.end()}};
}

}  // namespace feedmill
