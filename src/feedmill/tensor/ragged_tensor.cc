#include "feedmill/tensor/ragged_tensor.h"

#include "feedmill/runtime/integers.h"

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

void check_splits(Dims splits, int64_t inner_rows, std::string_view name) {
  if (splits.empty()) throw data_error("{} is empty, and must at least hold 0", name);
  if (splits[0] != 0) throw data_error("{} must start at 0, not at {}", name, splits[0]);
  for (size_t i = 1; i < splits.size(); ++i) {
    if (splits[i] < splits[i - 1]) {
      throw data_error("{0} must not decrease, but {0}[{1}] = {2} follows {3}", name, i, splits[i],
                       splits[i - 1]);
    }
  }
  if (splits.back() != inner_rows) {
    throw data_error("{} ends at {}, but there are {} values", name, splits.back(), inner_rows);
  }
}

}  // namespace

RaggedTensor::RaggedTensor(Tensor flat_values, std::vector<Tensor> nested_row_splits)
    : RaggedTensor(Unchecked{}, std::move(flat_values), std::move(nested_row_splits)) {
  if (ragged_rank() == 0) throw argument_error("a RaggedTensor needs row splits");
  if (flat_values_.rank() == 0) throw data_error("the values of a RaggedTensor cannot be a scalar");
  int64_t inner_rows = flat_values_.shape()[0];
  for (int64_t level = ragged_rank() - 1; level >= 0; --level) {
    Tensor& splits = nested_row_splits_[level];
    // Someone else's memory could change after the check.
    if (splits.values().items().is_borrowed()) splits = {splits.values().copy(), splits.shape()};
    const std::string name =
        level == 0 ? "row_splits" : fmt::format("nested_row_splits[{}]", level);
    check_splits(int64_vector(splits, name), inner_rows, name);
    inner_rows = splits.size() - 1;
  }
}

RaggedTensor RaggedTensor::from_row_splits(Tensor values, Tensor row_splits) {
  return {std::move(values), {std::move(row_splits)}};
}

RaggedTensor RaggedTensor::from_row_splits(const RaggedTensor& values, Tensor row_splits) {
  std::vector<Tensor> splits = values.nested_row_splits();
  splits.insert(splits.begin(), std::move(row_splits));
  return {values.flat_values(), std::move(splits)};
}

RaggedTensor RaggedTensor::from_row_lengths(Tensor values, const Tensor& row_lengths) {
  return from_row_splits(std::move(values), splits_from_lengths(row_lengths));
}

Tensor splits_from_lengths(const Tensor& row_lengths) {
  const Dims lengths = int64_vector(row_lengths, "row_lengths");
  Array splits = Array::allocate(DType::int64, row_lengths.size() + 1);
  auto* out = splits.mutable_data<int64_t>();
  out[0] = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (lengths[i] < 0) throw data_error("row_lengths[{}] = {} is negative", i, lengths[i]);
    out[i + 1] = checked_add(out[i], lengths[i]);
  }
  return {std::move(splits), {row_lengths.size() + 1}};
}

}  // namespace feedmill
