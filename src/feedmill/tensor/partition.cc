#include "feedmill/tensor/partition.h"

#include "feedmill/runtime/integers.h"

namespace feedmill {

Tensor uniform_partition(int64_t rows, int64_t length) {
  return {Array::allocate(DType::int64, 0), {rows, length, 0}};
}

Tensor row_splits_of(const Tensor& partition) {
  const int64_t length = uniform_length(partition);
  if (length == kUnknown) return partition;
  Array splits = Array::allocate(DType::int64, checked_add(row_count(partition), 1));
  const std::span out(splits.mutable_data<int64_t>(), splits.size());
  for (int64_t i = 0; i < std::ssize(out); ++i) out[i] = i * length;
  return {std::move(splits), {std::ssize(out)}};
}

std::optional<Tensor> with_uniform_length(const Tensor& partition, int64_t length) {
  if (length == uniform_length(partition)) return partition;
  if (length == kUnknown) return row_splits_of(partition);
  Tensor uniform = uniform_partition(row_count(partition), length);
  if (row_splits_of(uniform) == row_splits_of(partition)) return uniform;
  return std::nullopt;
}

void check_row_splits(Dims splits, int64_t values, std::string_view name) {
  if (splits.empty()) throw data_error("{} is empty, and must at least hold 0", name);
  if (splits[0] != 0) throw data_error("{} must start at 0, not at {}", name, splits[0]);
  for (size_t i = 1; i < splits.size(); ++i) {
    if (splits[i] < splits[i - 1]) {
      throw data_error("{0} must not decrease, but {0}[{1}] = {2} follows {3}", name, i, splits[i],
                       splits[i - 1]);
    }
  }
  if (splits.back() != values) {
    throw data_error("{} ends at {}, but there are {} values", name, splits.back(), values);
  }
}

void write_row_splits(Dims row_lengths, int64_t* out) {
  int64_t total = *out++ = 0;
  for (size_t i = 0; i < row_lengths.size(); ++i) {
    const int64_t length = row_lengths[i];
    if (length < 0) throw data_error("row_lengths[{}] = {} is negative", i, length);
    *out++ = total = checked_add(total, length);
  }
}

}  // namespace feedmill
