#include "feedmill/tensor/ragged_tensor.h"

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

Dims int64_vector(const Tensor& tensor, std::string_view name) {
  if (tensor.dtype() != DType::int64) {
    throw type_error("{} must be int64, not {}", name, name_of(tensor.dtype()));
  }
  if (tensor.rank() != 1) {
    throw data_error("{} must be a vector, but has shape {}", name, to_string(tensor.shape()));
  }
  return tensor.span<int64_t>();
}

bool is_uniform_over(const Tensor& partition, int64_t values) {
  const Shape& shape = partition.shape();
  return partition.dtype() == DType::int64 && is_uniform_partition(shape.rank()) && shape[2] == 0 &&
         shape[0] * shape[1] == values;
}

}  // namespace

RaggedTensor::RaggedTensor(Tensor flat_values, std::vector<Tensor> partitions)
    : RaggedTensor(Unchecked{}, std::move(flat_values), std::move(partitions)) {
  if (ragged_rank() == 0) throw argument_error("a RaggedTensor needs row splits");
  if (flat_values_.rank() == 0) throw data_error("the values of a RaggedTensor cannot be a scalar");
  int64_t inner_rows = flat_values_.shape()[0];
  for (int64_t level = ragged_rank() - 1; level >= 0; --level) {
    Tensor& splits = partitions_[level];
    // Someone else's memory could change after the check.
    if (splits.values().items().is_borrowed()) splits = {splits.values().copy(), splits.shape()};
    if (!is_uniform_over(splits, inner_rows)) {
      const std::string name =
          level == 0 ? "row_splits" : fmt::format("nested_row_splits[{}]", level);
      check_row_splits(int64_vector(splits, name), inner_rows, name);
    }
    inner_rows = row_count(splits);
  }
}

RaggedTensor RaggedTensor::from_row_splits(Tensor values, Tensor row_splits) {
  return {std::move(values), {std::move(row_splits)}};
}

RaggedTensor RaggedTensor::from_row_splits(const RaggedTensor& values, Tensor row_splits) {
  std::vector<Tensor> partitions = values.partitions();
  partitions.insert(partitions.begin(), std::move(row_splits));
  return {values.flat_values(), std::move(partitions)};
}

RaggedTensor RaggedTensor::from_row_lengths(Tensor values, const Tensor& row_lengths) {
  Array splits = Array::allocate(DType::int64, row_lengths.size() + 1);
  write_row_splits(int64_vector(row_lengths, "row_lengths"), splits.mutable_data<int64_t>());
  return from_row_splits(std::move(values), {std::move(splits), {row_lengths.size() + 1}});
}

}  // namespace feedmill
