#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/serialization/tensor_proto.h"

namespace feedmill {
namespace {

ElementSpec serialize_tensor_rule(const Op& /*op*/, Specs args) {
  expect_kind(args[0], Kind::dense, "tensor");
  if (args[0].dtype == DType::variant) throw type_error("variants cannot be serialized");
  return Spec::dense(DType::string, {});
}

Columns serialize_tensor(const Call& call) {
  const DenseColumn& tensors = call.args[0].stored();
  ArrayBuilder protos(DType::string, call.rows, tensors.values.nbytes());
  for (int64_t row = 0; row < call.rows; ++row)
    write_tensor_proto(tensors, row, protos, StringEncoding::listed);
  return DenseColumn::scalars(protos.finish());
}

ElementSpec parse_tensor_rule(const Op& op, Specs args) {
  expect_dtype(args[0], DType::string, "serialized");
  expect_scalar(args[0], "serialized");
  if (op.get<DType>("out_type") == DType::variant) throw type_error("variants cannot be parsed");
  return {};
}

Columns parse_tensor(const Call& call) {
  const Array protos = call.args[0].stored().unrepeated().values;
  ArrayBuilder values(call.op.get<DType>("out_type"));
  const Shape first = read_tensor_proto(protos.string_at(0), values);
  LayoutBuilder shapes(first.rank());
  shapes.add(first);
  for (int64_t row = 1; row < call.rows; ++row) {
    const Shape shape = read_tensor_proto(protos.string_at(row), values);
    shapes.add(shape.rank() == first.rank() ? shape
                                            : throw data_error("the results differ in rank"));
  }
  return DenseColumn{shapes.finish(), values.finish()};
}

[[gnu::constructor(kDefineOps)]] void define_serialize_tensor_ops() {
  define_op("io.serialize_tensor(tensor)", "A TensorProto, in TensorFlow's very bytes.",
            serialize_tensor_rule, serialize_tensor);
  define_op("io.parse_tensor(serialized: tensor[string], out_type: dtype)",
            "The tensor in a TensorProto. In a pipeline, the first fixes the rank.",
            parse_tensor_rule, parse_tensor);
}

}  // namespace
}  // namespace feedmill
