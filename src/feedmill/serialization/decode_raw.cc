#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/strings/each_string.h"

namespace feedmill {
namespace {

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

[[gnu::constructor(kDefineOps)]] void define_decode_raw_ops() {
  define_op(
      "io.decode_raw(input_bytes: tensor[string], out_type: dtype, little_endian: bool = True, "
      "fixed_length: int = None)",
      "The bytes of each string as numbers, along a new last axis. `fixed_length` cuts them, or "
      "pads them with zeros.",
      decode_raw_rule, tree_kernel(decode_raw));
}

}  // namespace
}  // namespace feedmill
