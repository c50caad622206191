#pragma once

#include <set>

#include "feedmill/ops/ragged/tree.h"
#include "feedmill/serialization/features.h"

// From what a reader has found in a field to the column that its Feature asks for.

namespace feedmill {

/// The names of the fields that are read, or null for all.
using WantedFields = const std::set<std::string>*;

inline bool is_wanted(WantedFields wanted, const std::string& name) {
  return wanted == nullptr || wanted->contains(name);
}

/// The wanted keys of a dict of tensors.
Structure wanted_of(const Structure& dict, WantedFields wanted);

/// Lists as rows of their own: dense vectors that `batch` makes ragged, or ragged values.
Column ragged_rows(const Tree& lists);

/// Each list, which must have that shape's size, as a dense value. Where `is_missing(row)`, the
/// list is empty, and the default takes its place.
Column fixed_rows(const Axis& lists, const Array& values, const Feature& feature,
                  const std::function<bool(int64_t row)>& is_missing);

/// One field of a table, which may lie inside lists and structs.
class TableColumn {
 public:
  /// `path` is the field's name, after those of the structs around it and a dot each. `dims` has a
  /// size, or kUnknown, for each list around it. Throws if the feature does not fit.
  TableColumn(std::string path, DType stored, Shape dims, Feature feature,
              const Defaults& defaults);

  const std::string& path() const { return path_; }
  DType dtype() const { return *feature_.dtype; }
  Spec spec() const;
  /// Whether it is no error if a value is missing.
  bool may_be_missing() const { return fill_ || (dims_.rank() == 0 && makes_lists()); }
  void fill_with(const Value& value);
  /// Text that is equal for columns that give equal results.
  std::string describe() const;

  /// `found` lacks the values of the leaves that `nulls` lists, in rising order.
  Column operator()(Tree found, const std::vector<int64_t>& nulls) const;

 private:
  bool makes_lists() const {
    return feature_.form == Feature::Form::var_len || feature_.form == Feature::Form::ragged;
  }
  Array with_defaults(const Array& values, const std::vector<int64_t>& nulls) const;

  std::string path_;
  Shape dims_;
  Feature feature_;
  std::optional<Array> fill_;
};

/// The default of the field or of a struct around it, or null.
const Value* default_for(std::string path, const Defaults& defaults);

/// Throws if a default is for none of the paths.
void check_defaults(const Defaults& defaults, const std::vector<std::string>& paths);

/// `columns`, or all the names if there are none.
Features columns_or_all(const Features& columns, const std::vector<std::string>& names);

/// The error for a column that is not among the names.
Error no_such_column(const std::string& name, const std::vector<std::string>& names);

}  // namespace feedmill
