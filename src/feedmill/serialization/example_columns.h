#pragma once

#include "feedmill/serialization/example_lists.h"
#include "feedmill/serialization/features.h"
#include "feedmill/tensor/column.h"

// From the lists that records hold to the columns that features ask for.

namespace feedmill::example {

/// A feature, and the numbers of the keys that it reads: that of its values first.
struct Field {
  std::string name;
  Feature feature;
  std::vector<size_t> keys = {};
  bool gives_length = false;
};

/// Of one record's value.
Spec spec_of(const Field& field, Map map);

// A row for each record. `all` has the lists of every key, by its number.
Column from_features(const Field& field, const std::vector<Lists>& all);
Column from_feature_lists(const Field& field, const std::vector<Lists>& all);

/// That many rows of the spec, each without values.
Column empty_rows(const Spec& spec, int64_t rows);

}  // namespace feedmill::example
