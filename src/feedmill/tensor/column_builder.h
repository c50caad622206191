#pragma once

#include "feedmill/tensor/column.h"

namespace feedmill {

/// Makes a column of values as they come, so that none has to be kept. They have one kind, dtype
/// and rank.
class ColumnBuilder {
 public:
  /// `expected_rows` counts the first too.
  ColumnBuilder(Value first, int64_t expected_rows)
      : first_(std::move(first)), expected_rows_(expected_rows) {}

  /// Whether it is dense, with numbers of the first value's dtype and shape.
  bool is_like_first(const Value& value) const {
    const Tensor& first = first_.parts()[0];
    const Tensor& own = value.parts()[0];
    return value.kind() == Kind::dense && first_.kind() == Kind::dense &&
           own.dtype() == first.dtype() && is_plain(own.dtype()) && own.shape() == first.shape();
  }

  void add(const Value& value) {
    if (parts_.empty()) start_copying();
    for (size_t i = 0; i < parts_.size(); ++i) {
      parts_[i].shapes.add(value.parts()[i].shape());
      parts_[i].values.append(value.parts()[i].values());
    }
  }

  /// Shares a single value's memory. Leaves the builder unusable.
  Column finish();

 private:
  struct Part {
    LayoutBuilder shapes;
    ArrayBuilder values;
  };

  void start_copying();

  Value first_;
  int64_t expected_rows_;
  std::vector<Part> parts_;
};

}  // namespace feedmill
