#include "integers.h"

#include "feedmill/runtime/error.h"

namespace feedmill::python {

int64_t to_int(nb::handle object, std::string_view name) {
  if (PyIndex_Check(object.ptr()) == 0 || PyBool_Check(object.ptr())) {
    throw type_error("{} must be an int, not {}", name, nb::repr(object).c_str());
  }
  int overflow = 0;
  const int64_t number =
      PyLong_AsLongLongAndOverflow(checked(PyNumber_Index(object.ptr())).ptr(), &overflow);
  if (overflow != 0)
    throw argument_error("{} is {}, which overflows int64", name, nb::repr(object).c_str());
  return number;
}

std::optional<int64_t> to_optional_int(nb::handle object, std::string_view name) {
  return object.is_none() ? std::nullopt : std::optional(to_int(object, name));
}

Shape to_shape(nb::handle object) {
  const bool is_list = PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
  if (!is_list && (PyLong_Check(object.ptr()) || !nb::hasattr(object, "__len__")))
    return {to_int(object, "a dimension")};
  Shape shape;
  for (const nb::handle size : object)
    shape.push_back(to_optional_int(size, "a dimension").value_or(kUnknown));
  return shape;
}

}  // namespace feedmill::python
