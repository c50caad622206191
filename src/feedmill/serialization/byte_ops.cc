// The ops that turn whole strings into tensors and back.

#include "feedmill/io/errand.h"
#include "feedmill/io/whole_files.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/effects.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/each_string.h"
#include "feedmill/serialization/tensor_proto.h"
#include "feedmill/serialization/tfrecord.h"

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

ElementSpec decode_raw_rule(const Op& op, Specs args) {
  expect_kind(args[0], Kind::dense, "input_bytes");
  expect_dtype(args[0], DType::string, "input_bytes");
  const DType dtype = op.get<DType>("out_type");
  if (!is_plain(dtype)) throw type_error("out_type cannot be {}", name_of(dtype));
  const auto* length = op.find<int64_t>("fixed_length");
  if (length != nullptr && (*length < 1 || *length % item_size(dtype) != 0))
    throw argument_error("fixed_length must be a positive multiple of {}, not {}", item_size(dtype),
                         *length);
  return Spec::dense(
      dtype, *args[0].shape + Shape{length != nullptr ? *length / item_size(dtype) : kUnknown});
}

Tree decode_raw(const Call& call) {
  Tree tree = tree_of(call.args[0]);
  const Array strings = tree.values;
  const DType dtype = call.op.get<DType>("out_type");
  const int64_t size = item_size(dtype);
  const auto* fixed = call.op.find<int64_t>("fixed_length");
  const Axis by_row = tree.merged(0, tree.rank());
  tree.add_dense([&](int64_t row) {
    if (fixed != nullptr || by_row.count(row) == 0) return fixed != nullptr ? *fixed / size : 0;
    const int64_t length = std::ssize(strings.string_at(by_row.begin(row)));
    for (int64_t i = by_row.begin(row); i < by_row.begin(row + 1); ++i) {
      if (std::ssize(strings.string_at(i)) != length)
        throw data_error("the strings have {} and {} bytes; give fixed_length", length,
                         strings.string_at(i).size());
    }
    if (length % size != 0)
      throw data_error("{} bytes are no whole number of {} values", length, name_of(dtype));
    return length / size;
  });
  tree.values = Array::allocate(dtype, tree.leaves());
  const std::span out(tree.values.mutable_data<char>(), tree.values.nbytes());
  if (fixed == nullptr) characters_of(strings).copy(out.data(), out.size());
  for (int64_t i = 0; fixed != nullptr && i < strings.size(); ++i) {
    const auto own = out.subspan(i * *fixed, *fixed);
    std::ranges::fill(own.subspan(strings.string_at(i).copy(own.data(), own.size())), 0);
  }
  if (dtype == DType::boolean)
    std::ranges::transform(out, out.begin(), [](char byte) { return byte != 0; });
  const size_t width = is_complex(dtype) ? size / 2 : size;
  for (size_t at = 0; !call.op.get<bool>("little_endian") && at < out.size(); at += width)
    std::ranges::reverse(out.subspan(at, width));
  return tree;
}

Columns read_file(const Call& call) {
  Array& values = call.args[0].parts[0].values;
  const auto read = std::bind_front(read_files, values, call.op.get<int64_t>("max_record_bytes"));
  values = call.effects.stop().stop_possible() ? read(call.effects.stop()) : result_of_errand(read);
  return std::move(call.args[0]);
}

[[gnu::constructor(kDefineOps)]] void define_byte_ops() {
  define_op("io.serialize_tensor(tensor)", "A TensorProto, in TensorFlow's very bytes.",
            serialize_tensor_rule, serialize_tensor);
  define_op("io.parse_tensor(serialized: tensor[string], out_type: dtype)",
            "The tensor in a TensorProto. In a pipeline, the first fixes the rank.",
            parse_tensor_rule, parse_tensor);
  define_op(
      "io.decode_raw(input_bytes: tensor[string], out_type: dtype, little_endian: bool = True, "
      "fixed_length: int = None)",
      "The bytes of each string as numbers, along a new last axis. `fixed_length` cuts them, or "
      "pads them with zeros.",
      decode_raw_rule, tree_kernel(decode_raw));
  define_op(
      fmt::format("io.read_file(filename: tensor[string], max_record_bytes: int = {})",
                  kDefaultMaxRecordBytes),
      "The bytes of each file or URL, as they are stored.",
      [](const Op&, Specs args) -> ElementSpec {
        return expect_dtype(args[0], DType::string, "filename"), args[0];
      },
      read_file)
      .reads_files = true;
}

}  // namespace
}  // namespace feedmill
