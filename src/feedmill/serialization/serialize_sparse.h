#pragma once

#include "feedmill/ops/expr.h"

// A serialized sparse tensor is three scalars: its indices, values and dense shape. As strings they
// are TensorFlow's TensorProtos, byte for byte. As variants they share the tensor's memory.

namespace feedmill::io {

/// Shape [3].
template <class X>
auto serialize_sparse(const X& sp_input, DType out_type = DType::string) {
  return call(Op("io.serialize_sparse", {{"out_type", out_type}}), sp_input);
}

/// Shape [N, 3]: each of the N slices along the first dimension, serialized.
template <class X>
auto serialize_many_sparse(const X& sp_input, DType out_type = DType::string) {
  return call(Op("io.serialize_many_sparse", {{"out_type", out_type}}), sp_input);
}

/// Stacks input of shape [..., 3] into one sparse tensor: the leading dimensions, then the largest
/// of the parts' shapes. `rank` is the result's; an empty batch needs it.
template <class X>
auto deserialize_sparse(const X& serialized, DType dtype, std::optional<int64_t> rank = {}) {
  return call(Op("io.deserialize_sparse", {{"dtype", dtype}, {"rank", optional_attribute(rank)}}),
              serialized);
}

/// `deserialize_sparse` for input of shape [N, 3] alone.
template <class X>
auto deserialize_many_sparse(const X& serialized, DType dtype, std::optional<int64_t> rank = {}) {
  return call(
      Op("io.deserialize_many_sparse", {{"dtype", dtype}, {"rank", optional_attribute(rank)}}),
      serialized);
}

}  // namespace feedmill::io
