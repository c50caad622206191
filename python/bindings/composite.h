#pragma once

#include <vector>

#include "arrays.h"
#include "feedmill/tensor/value.h"

namespace feedmill::python {

/// What a SparseTensor or RaggedTensor holds. Its parts become NumPy arrays only when they are
/// asked for, so a value goes from op to op without being converted or validated again.
class Composite {
 public:
  Composite(const Value& value, Receiver receiver);

  /// The same writable array for as long as anyone holds it.
  nb::object part(size_t index);
  /// As it was when it was last validated.
  const Value& last_value() const { return value_; }
  bool has_array(size_t index) const { return !arrays_.empty() && arrays_[index].is_valid(); }

  /// With whatever has been written to the arrays. Throws if that is not valid.
  Value value(Sharing sharing);

 private:
  Value value_;
  Receiver receiver_;
  std::vector<nb::object> arrays_;  // By part, once one is asked for.
};

void bind_composite(nb::module_& module);

}  // namespace feedmill::python
