#include "elements.h"

#include <nanobind/stl/string_view.h>

#include "arrow.h"
#include "composite.h"
#include "integers.h"
#include "nests.h"

namespace feedmill::python {
namespace {

bool has_type(nb::handle object, nb::handle type) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(type.ptr()));
}

/// An instance whose slots are still to be set.
nb::object blank_instance(nb::handle type) {
  return checked(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0));
}

nb::handle stored_slot() {
  static const nb::handle name = PyUnicode_InternFromString("_stored");
  return name;
}

nb::object from_value(const Value& value, Receiver receiver) {
  if (value.kind() == Kind::dense) return to_numpy(value.parts()[0], receiver);
  nb::object instance = blank_instance(value.kind() == Kind::sparse ? package().sparse_tensor
                                                                    : package().ragged_tensor);
  nb::setattr(instance, stored_slot(), nb::cast(Composite(value, receiver)));
  return instance;
}

}  // namespace

Value to_value(nb::handle object, Sharing sharing) {
  // Our classes and SciPy's are written in Python, which spares NumPy's and Python's own the
  // lookups.
  const bool is_of_class = PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE);
  if (is_of_class &&
      (has_type(object, package().sparse_tensor) || has_type(object, package().ragged_tensor))) {
    return nb::cast<Composite&>(nb::getattr(object, stored_slot())).value(sharing);
  }
  if (is_of_class && is_expr(object))
    throw type_error("an expression cannot stand here; give a value");
  if (is_of_class && nb::hasattr(object, "tocoo"))
    return to_value(package().sparse_tensor.attr("from_scipy")(object), sharing);
  if (std::string_view(Py_TYPE(object.ptr())->tp_name).starts_with("pyarrow.") &&
      nb::hasattr(object, "null_count"))
    return arrow_element(object).leaf();
  return to_dense_value(object, sharing);
}

Element to_element(nb::handle object, Sharing sharing, const Structure* declared) {
  return to_nest<Value>(object, [=](nb::handle leaf) { return to_value(leaf, sharing); }, declared);
}

nb::object from_element(const Element& element, Receiver receiver) {
  return from_nest(element.structure(), element.leaves().data(),
                   [=](const Value& value) { return from_value(value, receiver); });
}

std::optional<ElementSpec> to_spec(nb::handle object) {
  if (object.is_none()) return std::nullopt;
  return to_nest<Spec>(object, [](nb::handle leaf) {
    const nb::object fields = package().spec_fields(leaf);
    const nb::object shape = fields[2];
    return Spec{static_cast<Kind>(nb::cast<int>(fields[0])), nb::cast<DType>(fields[1]),
                shape.is_none() ? std::nullopt : std::optional(to_shape(shape)),
                nb::cast<int64_t>(fields[3])};
  });
}

nb::object from_spec(const ElementSpec& spec) {
  return from_nest(spec.structure(), spec.leaves().data(), [](const Spec& leaf) {
    nb::list dims;
    for (const int64_t size : leaf.shape.value_or(Shape())) dims.append(size);
    return package().make_spec(static_cast<int>(leaf.kind), name_of(leaf.dtype),
                               leaf.shape ? nb::object(dims) : nb::none(), leaf.ragged_rank);
  });
}

bool is_expr(nb::handle object) { return has_type(object, package().expr); }

}  // namespace feedmill::python
