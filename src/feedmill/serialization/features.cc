#include "feedmill/serialization/features.h"

#include <protozero/pbf_writer.hpp>

#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/tensor_proto.h"
#include "feedmill/serialization/wire.h"

namespace feedmill {
namespace {

using FeatureForm = Feature::Form;
using wire::nested;
using wire::number;

enum FeatureField : uint8_t {
  kFeatureName = 1,
  kFeatureForm,
  kFeatureDType,
  kDimension,
  kDefault,
  kAllowMissing,
  kAlreadySorted,
  kValueKey,
  kIndexKey,
  kEncoding,
  kPartitionKey,
  kLength
};

/// Throws if its fields do not fit together.
Feature checked(Feature feature) {
  element_count(feature.form == FeatureForm::sparse ? Shape() : feature.shape);
  check_limit(Limit::max_rank, feature.shape.rank() + std::ssize(feature.partitions), "the rank");
  if (feature.form == FeatureForm::sparse) {
    if (feature.index_keys.empty() || std::ssize(feature.index_keys) != feature.shape.rank())
      throw argument_error("there are {} index keys for the size {}", feature.index_keys.size(),
                           to_string(feature.shape));
    for (const int64_t size : feature.shape) expect_at_least(size, 0, "size");
  }
  if (feature.form == FeatureForm::fixed_len_sequence)
    expect_at_least(element_count(feature.shape), 1, "the size of a step");
  for (const Partition& partition : feature.partitions) {
    if (partition.encoding == "uniform_row_length") expect_at_least(partition.length, 1, "length");
  }
  const int64_t size = feature.form == FeatureForm::fixed_len ? element_count(feature.shape) : 1;
  if (feature.default_value && feature.default_value->size() != size)
    throw argument_error("default_value must have {} values, not {}", size,
                         feature.default_value->size());
  return feature;
}

Feature feature_of(FeatureForm form, DType dtype, Shape shape = {},
                   const std::optional<Value>& default_value = {}) {
  Feature feature(dtype);
  feature.form = form;
  feature.shape = std::move(shape);
  if (default_value)
    feature.default_value =
        with_context("default_value", [&] { return convert(*default_value, dtype).dense(); });
  return feature;
}

void write_feature(const std::string& name, const Feature& feature,
                   protozero::pbf_writer& message) {
  message.add_bytes(kFeatureName, name);
  message.add_enum(kFeatureForm, static_cast<int32_t>(feature.form));
  if (feature.dtype) message.add_string(kFeatureDType, std::string(name_of(*feature.dtype)));
  for (const int64_t size : feature.shape) message.add_int64(kDimension, size);
  if (feature.default_value) message.add_bytes(kDefault, to_tensor_proto(*feature.default_value));
  if (feature.allow_missing) message.add_bool(kAllowMissing, true);
  if (feature.already_sorted) message.add_bool(kAlreadySorted, true);
  if (!feature.value_key.empty()) message.add_bytes(kValueKey, feature.value_key);
  for (const std::string& key : feature.index_keys) message.add_bytes(kIndexKey, key);
  for (const Partition& partition : feature.partitions) {
    message.add_bytes(kEncoding, partition.encoding);
    message.add_bytes(kPartitionKey, partition.key);
    message.add_int64(kLength, partition.length);
  }
}

Error damaged() { return data_error("the features are damaged"); }

Features::value_type read_feature(protozero::pbf_reader message) {
  std::string name;
  Feature feature;
  const auto last_partition = [&]() -> Partition& {
    return feature.partitions.empty() ? throw damaged() : feature.partitions.back();
  };
  const auto read_default = [&](std::string_view proto) {
    if (!feature.dtype || feature.dtype == DType::variant) throw damaged();
    return from_tensor_proto(proto, *feature.dtype);
  };
  while (message.next()) {
    const uint32_t key = message.tag_and_type();
    if (key == nested(kFeatureName))
      name = message.get_bytes();
    else if (key == number(kFeatureForm))
      feature.form = static_cast<FeatureForm>(message.get_enum());
    else if (key == nested(kFeatureDType))
      feature.dtype = dtype_named(message.get_string());
    else if (key == number(kDimension))
      feature.shape.push_back(message.get_int64());
    else if (key == nested(kDefault))
      feature.default_value = read_default(wire::view_of(message));
    else if (key == number(kAllowMissing))
      feature.allow_missing = message.get_uint64() != 0;
    else if (key == number(kAlreadySorted))
      feature.already_sorted = message.get_uint64() != 0;
    else if (key == nested(kValueKey))
      feature.value_key = message.get_bytes();
    else if (key == nested(kIndexKey))
      feature.index_keys.push_back(message.get_bytes());
    else if (key == nested(kEncoding))
      feature.partitions.push_back({message.get_bytes()});
    else if (key == nested(kPartitionKey))
      last_partition().key = message.get_bytes();
    else if (key == number(kLength))
      last_partition().length = message.get_int64();
    else
      throw damaged();
  }
  if (feature.form > FeatureForm::ragged ||
      (feature.default_value && feature.default_value->dtype() != feature.dtype))
    throw damaged();
  return {name, checked(feature)};
}

}  // namespace

Feature io::FixedLenFeature(Shape shape, DType dtype, const std::optional<Value>& default_value) {
  if (!shape.is_known())
    throw argument_error("the shape {} must be known; use FixedLenSequenceFeature or RaggedFeature",
                         describe(shape));
  return checked(feature_of(FeatureForm::fixed_len, dtype, std::move(shape), default_value));
}

Feature io::FixedLenSequenceFeature(Shape shape, DType dtype, bool allow_missing,
                                    const std::optional<Value>& default_value) {
  Feature feature =
      feature_of(FeatureForm::fixed_len_sequence, dtype, std::move(shape), default_value);
  feature.allow_missing = allow_missing;
  return checked(feature);
}

Feature io::VarLenFeature(DType dtype) { return feature_of(FeatureForm::var_len, dtype); }

Feature io::SparseFeature(std::vector<std::string> index_keys, std::string value_key, DType dtype,
                          Shape size, bool already_sorted) {
  Feature feature = feature_of(FeatureForm::sparse, dtype, std::move(size));
  feature.index_keys = std::move(index_keys);
  feature.value_key = std::move(value_key);
  feature.already_sorted = already_sorted;
  return checked(feature);
}

Feature io::RaggedFeature(DType dtype, std::string value_key, std::vector<Partition> partitions) {
  Feature feature = feature_of(FeatureForm::ragged, dtype);
  feature.value_key = std::move(value_key);
  feature.partitions = std::move(partitions);
  return checked(feature);
}

std::string encode_features(const Features& features) {
  std::string bytes;
  protozero::pbf_writer all(bytes);
  for (const auto& [name, feature] : features) {
    protozero::pbf_writer message(all, 1);
    write_feature(name, feature, message);
  }
  return bytes;
}

Features decode_features(std::string_view bytes) {
  Features features;
  try {
    for (protozero::pbf_reader all(bytes.data(), bytes.size()); all.next();) {
      features.push_back(
          read_feature(all.tag_and_type() == nested(1) ? all.get_message() : throw damaged()));
    }
  } catch (const protozero::exception&) {
    throw damaged();
  }
  return features;
}

}  // namespace feedmill
