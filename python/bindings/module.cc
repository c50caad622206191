#include <nanobind/stl/optional.h>

#include <cstring>
#include <system_error>

#include "arrays.h"
#include "bindings.h"
#include "feedmill/runtime/limits.h"

namespace feedmill::python {
namespace {

void raise(const Error& error) {
  const nb::object message = checked(PyUnicode_DecodeUTF8(
      error.what(), static_cast<Py_ssize_t>(std::strlen(error.what())), "backslashreplace"));
  if (error.kind() == ErrorKind::argument) return PyErr_SetObject(PyExc_ValueError, message.ptr());
  if (error.kind() == ErrorKind::type && !error.record())
    return PyErr_SetObject(PyExc_TypeError, message.ptr());
  const nb::handle type =
      error.kind() == ErrorKind::missing_file ? package().missing_file_error : package().data_error;
  const nb::object exception = type(message);
  if (error.path())
    exception.attr("path") = checked(PyUnicode_DecodeFSDefault(error.path()->c_str()));
  exception.attr("record") = error.record();
  exception.attr("offset") = error.offset();
  PyErr_SetObject(type.ptr(), exception.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const PythonError& error) {
    error.restore();
  } catch (const Error& error) {
    raise(error);
  } catch (const std::system_error& error) {
    const std::string what = error.what();
    const nb::object message = checked(PyUnicode_DecodeFSDefault(what.c_str()));
    PyErr_SetObject(PyExc_OSError, nb::make_tuple(error.code().value(), message).ptr());
  }
}

void bind_limits(nb::module_& module) {
  module.def("set_limit",
             [](uint8_t number, int64_t value) { set_limit(static_cast<Limit>(number), value); });
  module.def("get_limits", [] {
    nb::dict limits;
    for (size_t i = 0; i < kLimitNames.size(); ++i)
      limits[kLimitNames[i].data()] = get_limit(static_cast<Limit>(i));
    return limits;
  });
}

void adopt_package(const nb::kwargs& objects) {
  const auto keep = [&](const char* name) { return nb::object(objects[name]).release(); };
  package() = {keep("sparse_tensor"), keep("ragged_tensor"), keep("expr"),
               keep("checked_bytes"), keep("data_error"),    keep("missing_file_error"),
               keep("make_spec"),     keep("spec_fields"),   keep("numpy_dtype"),
               keep("core_dtype"),    keep("as_array"),      keep("dataset"),
               keep("progress"),      keep("is_hosts_fault")};
}

}  // namespace
}  // namespace feedmill::python

NB_MODULE(_core, module) {
  namespace python = feedmill::python;
  nanobind::set_leak_warnings(false);  // The package's classes are kept until the process ends.
  nanobind::register_exception_translator(python::translate);
  python::import_numpy();
  module.def("adopt_package", python::adopt_package);
  python::watch_for_exit();
  python::bind_limits(module);
  python::bind_ops(module);
  python::bind_datasets(module);
  python::bind_features(module);
  python::bind_remote(module);
  python::bind_files(module);
  python::bind_arrow(module);
  python::bind_iterator(module);
}
