#pragma once

#include "feedmill/tensor/dense_column.h"

// TensorFlow's TensorProto message.

namespace feedmill {

/// How many values a proto may leave out, to be filled with its last one, as the format allows.
inline constexpr int64_t kMaxImpliedValues = int64_t{1} << 20;

/// TensorFlow packs the strings of a sparse tensor, and lists those of `serialize_tensor`.
enum class StringEncoding : uint8_t { packed, listed };

/// Appends one row of `column` to `strings`, in the very bytes that TensorFlow writes.
void write_tensor_proto(const DenseColumn& column, int64_t row, ArrayBuilder& strings,
                        StringEncoding encoding = StringEncoding::packed);

/// Appends the values of a proto to `values`, whose dtype it must have, and returns its shape.
Shape read_tensor_proto(std::string_view proto, ArrayBuilder& values);

// The same for one tensor. Neither takes variants.
std::string to_tensor_proto(const Tensor& tensor);
Tensor from_tensor_proto(std::string_view proto, DType dtype);

}  // namespace feedmill
