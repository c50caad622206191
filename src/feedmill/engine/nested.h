#pragma once

#include "feedmill/engine/dataset.h"

// Datasets as the values of elements: variants that refer to one.
namespace feedmill {

class NestedDatasets : public Opaque {
 public:
  /// The dataset of the variant with that index.
  virtual Dataset at(int64_t index) const = 0;
};

/// `owner` lives as long as the variant does.
Variant variant_of(Dataset dataset, std::shared_ptr<const void> owner = {});

/// Nothing if the variant is something else.
std::optional<Dataset> dataset_in(const Variant& variant);

/// A scalar.
Tensor as_value(Dataset dataset);

/// Throws unless the element is one dataset.
Dataset as_dataset(const Element& element);

}  // namespace feedmill
