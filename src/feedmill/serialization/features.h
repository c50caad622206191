#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "feedmill/tensor/element.h"

// What to make of the fields of a record or the columns of a table.

namespace feedmill {

/// One dimension of a RaggedFeature.
struct Partition {
  /// "row_splits", "row_lengths", "row_starts", "row_limits" or "value_rowids", which the feature
  /// `key` holds; or "uniform_row_length".
  std::string encoding;
  std::string key = {};
  int64_t length = 0;
};

/// The functions below make them, with TensorFlow's meaning.
struct Feature {
  /// Saved expressions hold these numbers.
  enum class Form : uint8_t { as_stored, fixed_len, fixed_len_sequence, var_len, sparse, ragged };

  /// A column of a table as it is: scalars stay scalars, and lists are ragged.
  Feature() = default;
  Feature(DType dtype) : dtype(dtype) {}

  Form form = Form::as_stored;
  std::optional<DType> dtype;
  Shape shape;  ///< Of a fixed-length value or step, or the size of a sparse one.
  std::optional<Tensor> default_value;
  bool allow_missing = false;
  bool already_sorted = false;
  std::string value_key;  ///< By default, the feature's own name.
  std::vector<std::string> index_keys;
  std::vector<Partition> partitions;  ///< Outermost first.
};

using Features = std::vector<std::pair<std::string, Feature>>;

/// What stands for a missing value, by column. A field inside a column is named as "outer.inner".
using Defaults = std::map<std::string, Value>;

namespace io {

Feature FixedLenFeature(Shape shape, DType dtype, const std::optional<Value>& default_value = {});
/// `default_value` pads the sequences of a batch.
Feature FixedLenSequenceFeature(Shape shape, DType dtype, bool allow_missing = false,
                                const std::optional<Value>& default_value = {});
Feature VarLenFeature(DType dtype);
Feature SparseFeature(std::vector<std::string> index_keys, std::string value_key, DType dtype,
                      Shape size, bool already_sorted = false);
Feature RaggedFeature(DType dtype, std::string value_key = {},
                      std::vector<Partition> partitions = {});

}  // namespace io

/// Bytes that are equal for equal features. docs/expressions.md has their format.
std::string encode_features(const Features& features);
Features decode_features(std::string_view bytes);

}  // namespace feedmill
