#include "feedmill/engine/nested.h"

namespace feedmill {
namespace {

struct OneDataset : NestedDatasets {
  OneDataset(Dataset dataset, std::shared_ptr<const void> owner)
      : dataset(std::move(dataset)), owner(std::move(owner)) {}
  Dataset at(int64_t /*index*/) const override { return dataset; }

  Dataset dataset;
  std::shared_ptr<const void> owner;
};

}  // namespace

Variant variant_of(Dataset dataset, std::shared_ptr<const void> owner) {
  return {std::make_shared<OneDataset>(std::move(dataset), std::move(owner))};
}

std::optional<Dataset> dataset_in(const Variant& variant) {
  const auto* datasets = dynamic_cast<const NestedDatasets*>(variant.holder.get());
  return datasets != nullptr ? std::optional(datasets->at(variant.index)) : std::nullopt;
}

Tensor as_value(Dataset dataset) {
  ArrayBuilder value(DType::variant);
  value.append_variant(variant_of(std::move(dataset)));
  return {value.finish(), {}};
}

Dataset as_dataset(const Element& element) {
  if (element.spec() == ElementSpec(Spec::dense(DType::variant, {}))) {
    if (std::optional<Dataset> dataset = dataset_in(element.span<Variant>()[0])) return *dataset;
  }
  throw type_error("expected a dataset, but got {}", to_string(element.spec()));
}

}  // namespace feedmill
