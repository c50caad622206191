#define FEEDMILL_IMPORTS_NUMPY
#include "numpy_api.h"

namespace feedmill::python {

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

std::optional<std::string_view> text_of(nb::handle object) {
  if (PyBytes_Check(object.ptr())) {
    return std::string_view(PyBytes_AS_STRING(object.ptr()), PyBytes_GET_SIZE(object.ptr()));
  }
  if (!PyUnicode_Check(object.ptr())) return std::nullopt;
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
  if (text == nullptr) throw nb::python_error();
  return std::string_view(text, size);
}

}  // namespace feedmill::python
