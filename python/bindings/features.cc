#include "features.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bindings.h"
#include "expressions.h"
#include "feedmill/serialization/example.h"
#include "integers.h"
#include "nests.h"

namespace feedmill::python {
namespace {

using Names = std::vector<std::string>;
using PartitionFields = std::tuple<std::string, std::string, int64_t>;

std::optional<Value> to_default(Any value) {
  return value.is_none() ? std::nullopt : std::optional(to_value(value, Sharing::never));
}

nb::tuple fields_of(const Feature& feature) {
  std::vector<PartitionFields> partitions;
  for (const Partition& partition : feature.partitions)
    partitions.emplace_back(partition.encoding, partition.key, partition.length);
  return nb::make_tuple(static_cast<int>(feature.form), name_of(*feature.dtype).data(),
                        std::vector(feature.shape.begin(), feature.shape.end()),
                        feature.allow_missing, partitions);
}

/// The result if the operand holds no expression, and else the expression.
nb::object result_of(const Expr& expression, Any operand) {
  const Nest<bool> are_lazy = to_nest<bool>(operand, is_expr);
  return std::ranges::count(are_lazy.leaves(), true) > 0 ? from_nested_expr(expression)
                                                         : run_now(expression, {}, {});
}

void bind_feature(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Feature>(module, "Feature")
      .def(nb::init<>())
      .def(nb::init<DType>())
      .def_static(
          "fixed_len",
          [](Any shape, DType dtype, Any fill) {
            return io::FixedLenFeature(to_shape(shape), dtype, to_default(fill));
          },
          any, any, any)
      .def_static(
          "fixed_len_sequence",
          [](Any shape, DType dtype, bool allows, Any fill) {
            return io::FixedLenSequenceFeature(to_shape(shape), dtype, allows, to_default(fill));
          },
          any, any, any, any)
      .def_static("var_len", io::VarLenFeature)
      .def_static("sparse",
                  [](const Names& index_keys, const std::string& value_key, DType dtype, Any size,
                     bool is_sorted) {
                    return io::SparseFeature(index_keys, value_key, dtype, to_shape(size),
                                             is_sorted);
                  })
      .def_static(
          "ragged",
          [](DType dtype, const std::string& value_key, const std::vector<PartitionFields>& given) {
            std::vector<Partition> partitions;
            for (const auto& [encoding, key, length] : given)
              partitions.push_back({encoding, key, length});
            return io::RaggedFeature(dtype, value_key, partitions);
          })
      .def("fields", fields_of);
}

}  // namespace

Features to_features(nb::handle pairs) { return nb::cast<Features>(pairs); }

Defaults to_defaults(nb::handle mapping) {
  Defaults defaults;
  for (const auto [name, value] : nb::cast<nb::dict>(mapping))
    defaults.emplace(nb::cast<std::string>(name), with_context("defaults", [given = value] {
                       return to_value(given, Sharing::never);
                     }));
  return defaults;
}

void bind_features(nb::module_& module) {
  bind_feature(module);
  module.def("parse_example", [](Any records, const Features& features) {
    return result_of(io::parse_example(to_expr(records), features), records);
  });
  module.def(
      "parse_sequence_example", [](Any records, const Features& context, const Features& lists) {
        return result_of(io::parse_sequence_example(to_expr(records), context, lists), records);
      });
  module.def("serialize_example",
             [](Any fields) { return result_of(io::serialize_example(to_expr(fields)), fields); });
  module.def("encode_features", [](const Features& features) {
    const std::string bytes = encode_features(features);
    return nb::bytes(bytes.data(), bytes.size());
  });
  module.def("feature_spec", [](Any specs) { return io::feature_spec(*to_spec(specs)); });
  module.def("infer_features", [](Any records, bool of_lists) {
    return (of_lists ? io::infer_sequence_features
                     : io::infer_features)(to_value(records, Sharing::always).dense());
  });
}

}  // namespace feedmill::python
