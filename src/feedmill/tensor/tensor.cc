#include "feedmill/tensor/tensor.h"

#include <algorithm>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/dense_size.h"

namespace feedmill {

Tensor::Tensor(Array values, Shape shape) : values_(std::move(values)), shape_(std::move(shape)) {
  if (dense_size(shape_) != values_.size()) {
    throw data_error("{} values do not fill the shape {}", values_.size(), to_string(shape_));
  }
}

std::string_view Tensor::string_at(int64_t index) const {
  expect(DType::string);
  if (index < 0 || index >= size()) {
    throw argument_error("index {} is out of range for {} strings", index, size());
  }
  return values_.string_at(index);
}

void Tensor::throw_other_dtype(DType dtype) const {
  throw type_error("the tensor holds {}, not {}", name_of(this->dtype()), name_of(dtype));
}

void Tensor::expect_one_value() const {
  if (size() != 1) throw argument_error("a tensor of shape {} is not one value", to_string(shape_));
}

bool operator==(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.dtype() != DType::string) {
    return std::equal(a.values().data(), a.values().data() + a.values().nbytes(),
                      b.values().data());
  }
  for (int64_t i = 0; i < a.size(); ++i) {
    if (a.string_at(i) != b.string_at(i)) return false;
  }
  return true;
}

}  // namespace feedmill
