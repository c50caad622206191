#include "feedmill/transforms/interleave.h"

#include "feedmill/engine/interleaving.h"
#include "feedmill/engine/signature.h"
#include "feedmill/transforms/call_stage.h"

namespace feedmill {
namespace {

ElementFunction giving_values(DatasetFunction function) {
  return [function = std::move(function)](const Element& element) -> Element {
    return as_value(function(element));
  };
}

}  // namespace

Dataset flattened(std::string name, const Dataset& datasets, int64_t cycle_length,
                  int64_t block_length) {
  if (const auto& spec = datasets.node().static_spec;
      spec && *spec != ElementSpec(Spec::dense(DType::variant, {}))) {
    throw type_error("{}: expected a dataset, but got {}", name, to_string(*spec));
  }
  return interleaving(
      {.name = std::move(name), .inputs = {datasets}, .signature = std::make_shared<Signature>()},
      as_dataset, cycle_length, block_length);
}

Dataset datasets_of(const std::string& name, const Dataset& input, ElementFunction function,
                    const CallOptions& options) {
  return call_stage(name, input, std::move(function), options, Keep::result_for_next);
}

Transform interleave(DatasetFunction function, const InterleaveOptions& options) {
  return [=, function = giving_values(std::move(function))](const Dataset& input) {
    return flattened("interleave", datasets_of("interleave", input, function, options.calls),
                     options.cycle_length, options.block_length);
  };
}

Transform flat_map(DatasetFunction function, const CallOptions& options) {
  return [=, function = giving_values(std::move(function))](const Dataset& input) {
    return flattened("flat_map", datasets_of("flat_map", input, function, options));
  };
}

}  // namespace feedmill
