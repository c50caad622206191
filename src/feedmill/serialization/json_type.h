#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "feedmill/serialization/table_column.h"

namespace feedmill {

/// What stands at one place of all JSON objects in a file.
struct JsonType {
  enum class Form : uint8_t { unknown, scalar, list, object };

  Form form = Form::unknown;
  DType dtype = DType::float64;  ///< What a scalar is read as.
  std::string path = {};
  std::vector<JsonType> children = {};  ///< The item of a list, or the fields of an object.
  std::vector<std::string> keys = {};
  struct Hash : boost::hash<std::string_view> {
    using is_transparent = void;
  };
  boost::unordered_flat_map<std::string, size_t, Hash, std::equal_to<>> places = {};
  bool is_inferred = true;  ///< For an object: so another key would be lost, and is an error.
  std::optional<TableColumn> column = {};
};

/// The type of the sample's objects, with a column at each scalar.
JsonType infer_json_type(std::span<const std::string_view> sample, const Features& columns,
                         const Defaults& defaults);

}  // namespace feedmill
