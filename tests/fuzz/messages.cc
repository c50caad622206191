// TensorFlow's protobuf messages.

#include "harness.h"

namespace fuzz {
namespace {

using fm::DType;
using fm::Tensor;
namespace io = fm::io;

std::string joined(const fm::Element& strings) {
  Inputs parts;
  for (int64_t i = 0; i < strings.dense().size(); ++i)
    parts.emplace_back(strings.dense().string_at(i));
  return fmt::format("{}", fmt::join(parts, kSeparator));
}

/// A dtype, and then one TensorProto or the three of each sparse tensor.
void read_tensors(std::string_view bytes) {
  const auto dtype = static_cast<DType>(take_byte(bytes) % fm::kDTypeCount);
  const Inputs parts = parts_of(bytes);
  if (parts.size() == 1) {
    const fm::Element tensor = io::parse_tensor(parts[0], dtype);
    require_valid(tensor);
    require(io::parse_tensor(io::serialize_tensor(tensor), dtype) == tensor,
            "a tensor round-trips");
  } else {
    const fm::Element sparse =
        io::deserialize_sparse(Tensor::of(parts, {std::ssize(parts) / 3, 3}), dtype);
    require_valid(sparse);
    require(io::deserialize_sparse(io::serialize_sparse(sparse), dtype) == sparse,
            "a sparse tensor round-trips");
  }
}

const Target tensor_proto("tensor_proto", read_tensors, [] {
  using namespace std::string_literals;
  const fm::Element rows = sample_rows();
  const auto of = [](DType dtype, const fm::Element& strings) {
    return static_cast<char>(dtype) + joined(strings);
  };
  return Inputs{
      of(DType::float32, io::serialize_tensor(rows["d"])),
      of(DType::string, io::serialize_tensor(rows["t"])),
      of(DType::int64, io::serialize_many_sparse(rows["s"])),
      of(DType::string, io::serialize_sparse(fm::SparseTensor(
                            Tensor::of<int64_t>({0, 1, 5}, {3, 1}), rows["t"].dense(), {9}))),
      "\x04\x08\x09\x12\x04\x12\x02\x08\x05\x52\x02\x01\x02\x50\x03"s};
});

fm::Features all_forms(bool in_lists) {
  fm::Features features = {
      {"d", io::FixedLenSequenceFeature({2}, DType::float32, true)},
      {"t", io::VarLenFeature(DType::string)},
      {"r", io::RaggedFeature(DType::int64)},
      {"u", io::RaggedFeature(DType::float32, "d", {{"uniform_row_length", "", 2}})}};
  for (const char* encoding :
       {"row_splits", "row_lengths", "row_starts", "row_limits", "value_rowids"})
    features.emplace_back(encoding, io::RaggedFeature(DType::int64, "s", {{encoding, "r"}}));
  if (in_lists) return features;
  features.emplace_back("f", io::SparseFeature({"r", "s"}, "s", DType::int64, {400, 10}));
  features.emplace_back("a longer key",
                        io::FixedLenFeature({}, DType::int64, Tensor::scalar<int64_t>(1)));
  return features;
}

/// Which feature to read, and then records.
void read_examples(std::string_view bytes) {
  static const fm::Features features = all_forms(false);
  static const fm::Features lists = all_forms(true);
  const size_t choice = take_byte(bytes) % (features.size() + lists.size() + 2);
  const Tensor records = Tensor::of(parts_of(bytes));
  if (choice < features.size())
    return require_valid(io::parse_example(records, {features[choice]}));
  if (const size_t list = choice - features.size(); list < lists.size())
    return require_valid(io::parse_sequence_example(records, {}, {lists[list]}));
  require_valid(choice % 2 == 0 ? io::parse_example(records, io::infer_features(records))
                                : io::parse_sequence_example(records, {},
                                                             io::infer_sequence_features(records)));
}

const Target example("example", read_examples, [] {
  const auto field = [](char number, const std::string& bytes) {
    return std::string{static_cast<char>(number << 3 | 2), static_cast<char>(bytes.size())} + bytes;
  };
  const auto steps = [&](const char* key, const std::string& feature) {
    return field(1, field(1, key) + field(2, field(1, feature) + field(1, feature)));
  };
  const std::string sequence = field(
      2, steps("d", field(2, field(1, "12345678"))) + steps("t", field(1, field(1, "ab"))) +
             steps("r", field(3, field(1, "\x02"))) + steps("s", field(3, "\x08\x01\x08\x81\x01")));
  const fm::Dataset records = fm::from_tensor_slices(sample_rows()) |
                              fm::map(io::serialize_example(fm::element())) | fm::batch(3);
  const std::string examples = joined(*records.peek());
  Inputs seeds;
  for (char choice = 0; choice < 22; ++choice)
    seeds.insert(seeds.end(), {choice + examples, choice + sequence});
  return seeds;
});

}  // namespace
}  // namespace fuzz
