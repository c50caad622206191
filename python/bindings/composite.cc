#include "composite.h"

#include <nanobind/stl/string_view.h>

#include "feedmill/ops/ragged/rearrange.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill::python {
namespace {

/// Whether the values may change, or keep far more memory alive than they need.
bool needs_copy(const Array& values, Receiver receiver) {
  if (values.items().is_borrowed()) return is_plain(values.dtype()) && !values.items().is_frozen();
  const bool may_stay = receiver.owns_memory || receiver.takes_frozen;
  return may_stay ? !is_worth_a_view(values)
                  : values.pinned_bytes() > 4 * values.nbytes() + kSmallAllocation;
}

Value validated(Kind kind, const Value::Parts& parts) {
  if (kind == Kind::ragged) return RaggedTensor(parts[0], {parts.begin() + 1, parts.end()});
  return SparseTensor(parts[kIndicesPart], parts[0], Shape(parts[kDenseShapePart].span<int64_t>()));
}

nb::tuple shape_of(Composite& composite) {
  if (composite.last_value().kind() == Kind::sparse && composite.has_array(kDenseShapePart)) {
    return nb::tuple(composite.part(kDenseShapePart).attr("tolist")());
  }
  const Spec spec = composite.last_value().spec();
  nb::list dims;
  for (const int64_t size : *spec.shape)
    size == kUnknown ? dims.append(nb::none()) : dims.append(size);
  return nb::tuple(dims);
}

}  // namespace

Composite::Composite(const Value& value, Receiver receiver) : value_(value), receiver_(receiver) {
  receiver_.takes_frozen = false;
  const ParallelScope threads(receiver.takes_frozen);
  for (size_t part = 0; part < value.parts().size(); ++part) {
    const Array& values = value.parts()[part].values();
    if (needs_copy(values, receiver)) value_.replace_storage(part, copy_of(values));
  }
}

nb::object Composite::part(size_t index) {
  arrays_.resize(value_.parts().size());
  if (!arrays_.at(index).is_valid()) arrays_[index] = to_numpy(value_.parts()[index], receiver_);
  return arrays_[index];
}

Value Composite::value(Sharing sharing) {
  receiver_.owns_memory = false;  // Whoever gets the value may keep it.
  if (arrays_.empty()) return value_;
  Value::Parts parts = value_.parts();
  bool is_new_structure = false;
  bool is_held = false;
  for (size_t part = 0; part < parts.size(); ++part)
    is_held |= has_array(part) && Py_REFCNT(arrays_[part].ptr()) > 1;
  for (size_t part = 0; part < parts.size(); ++part) {
    if (!has_array(part)) continue;
    const Tensor current =
        to_dense_value(arrays_[part], part == 0 && is_held ? sharing : Sharing::never).dense();
    is_new_structure |= part > 0 || current.shape() != parts[0].shape();
    if (part > 0 || current.size() > 0)
      parts[part] = current;  // An empty array does not tell strings from variants.
  }
  Value current =
      is_new_structure ? validated(value_.kind(), parts) : value_.with_stored(parts[0].values());
  if (!is_held) {  // Nobody can write to the arrays any more.
    value_ = current;
    arrays_.clear();
  }
  return current;
}

void bind_composite(nb::module_& module) {
  nb::class_<Composite>(module, "Composite")
      .def("part", &Composite::part)
      .def("part_count", [](const Composite& self) { return self.last_value().parts().size(); })
      .def("has_arrays",
           [](const Composite& self) {
             for (size_t part = 0; part < self.last_value().parts().size(); ++part) {
               if (self.has_array(part)) return true;
             }
             return false;
           })
      .def("shape", shape_of)
      .def("dtype", [](const Composite& self) { return name_of(self.last_value().dtype()); });
}

}  // namespace feedmill::python
