#include "feedmill/engine/nested.h"
#include "numpy_api.h"

namespace feedmill::python {
namespace {

/// The class of NumPy's scalars of that dtype, if it has one built in.
const PyTypeObject* scalar_type_of(DType dtype) {
  static std::array<PyObject*, kDTypeCount> types = {};
  const auto place = static_cast<size_t>(dtype);
  if (types[place] == nullptr && kTypeNumbers[place] != kNotBuiltIn)
    types[place] = PyArray_TypeObjectFromType(kTypeNumbers[place]);
  return reinterpret_cast<PyTypeObject*>(types[place]);
}

std::optional<DType> built_in_dtype(int type_number) {
  const auto dtype =
      static_cast<DType>(std::ranges::find(kTypeNumbers, type_number) - kTypeNumbers.begin());
  return is_plain(dtype) ? std::optional(dtype) : std::nullopt;
}

DType dtype_of_array(PyArrayObject* array) {
  if (const auto dtype = built_in_dtype(PyArray_TYPE(array))) return *dtype;
  const nb::object name =
      nb::handle(reinterpret_cast<PyObject*>(PyArray_DESCR(array))).attr("name");
  return dtype_named(*text_of(name));
}

Shape shape_of(PyArrayObject* array) {
  return Shape(Dims(PyArray_DIMS(array), PyArray_NDIM(array)));
}

nb::object contiguous(nb::handle object, PyArray_Descr* descriptor = nullptr) {
  return checked(PyArray_CheckFromAny(object.ptr(), descriptor, 0, 0,
                                      NPY_ARRAY_CARRAY_RO | NPY_ARRAY_NOTSWAPPED, nullptr));
}

Error not_a_tensor(nb::handle item) {
  const bool is_row = PyList_Check(item.ptr()) || PyArray_Check(item.ptr());
  if (is_row) return argument_error("the rows differ in length; use ragged.constant");
  if (PyLong_Check(item.ptr())) {
    return type_error("the int {} is among strings, or is out of range for int64",
                      nb::repr(item).c_str());
  }
  return type_error("a {} cannot be part of this tensor", Py_TYPE(item.ptr())->tp_name);
}

bool is_dataset(nb::handle object) {
  return PyObject_TypeCheck(object.ptr(), reinterpret_cast<PyTypeObject*>(package().dataset.ptr()));
}

bool is_variant(nb::handle object) { return nb::isinstance<Variant>(object) || is_dataset(object); }

Variant to_variant(nb::handle object) {
  return is_dataset(object)
             ? variant_of(nb::cast<Dataset>(object.attr("_pipeline")), share(nb::borrow(object)))
             : nb::cast<Variant>(object);
}

Tensor variants_in(std::span<PyObject* const> items, Shape shape) {
  ArrayBuilder values(DType::variant);
  for (const nb::handle item : items)
    is_variant(item) ? values.append_variant(to_variant(item)) : throw not_a_tensor(item);
  return {values.finish(), std::move(shape)};
}

Tensor from_objects(nb::handle object) {
  const nb::object array = contiguous(object, PyArray_DescrFromType(NPY_OBJECT));
  const std::span items(static_cast<PyObject**>(PyArray_DATA(as_array(array))),
                        PyArray_SIZE(as_array(array)));
  if (!items.empty() && is_variant(items[0])) return variants_in(items, shape_of(as_array(array)));
  int64_t characters = 0;
  for (PyObject* item : items) characters += PyBytes_Check(item) ? PyBytes_GET_SIZE(item) : 0;
  ArrayBuilder values(DType::string, std::ssize(items), characters);
  for (const nb::handle item : items) {
    const auto text = text_of(item);
    text ? values.append_string(*text) : throw not_a_tensor(item);
  }
  return {values.finish(), shape_of(as_array(array))};
}

bool may_share(nb::handle original, nb::handle array, Sharing sharing) {
  if (sharing != Sharing::if_read_only) return sharing == Sharing::always;
  const bool is_our_copy =
      !array.is(original) && PyArray_CHKFLAGS(as_array(array), NPY_ARRAY_OWNDATA);
  return is_our_copy || !PyArray_ISWRITEABLE(as_array(array)) ||
         nb::isinstance(original, nb::module_::import_("numpy").attr("memmap"));
}

Tensor from_array(nb::handle object, Sharing sharing) {
  const bool is_ready = PyArray_CheckExact(object.ptr()) && PyArray_ISCARRAY_RO(as_array(object));
  const nb::object array = is_ready ? nb::borrow(object) : contiguous(object);
  PyArrayObject* raw = as_array(array);
  const char kind = PyArray_DESCR(raw)->kind;
  if (kind == 'O' || kind == 'S' || kind == 'U' || kind == 'T') return from_objects(object);
  const DType dtype = dtype_of_array(raw);
  const int64_t size = PyArray_SIZE(raw);
  if (size > 0 && may_share(object, array, sharing)) {
    return {
        {dtype, size, Buffer::borrow(PyArray_DATA(raw), share(array), !PyArray_ISWRITEABLE(raw))},
        shape_of(raw)};
  }
  Array values = Array::allocate(dtype, size);
  std::copy_n(static_cast<std::byte*>(PyArray_DATA(raw)), values.nbytes(), values.mutable_data());
  return {std::move(values), shape_of(raw)};
}

Tensor from_scalar(nb::handle scalar) {
  PyArray_Descr* const descriptor = PyArray_DescrFromScalar(scalar.ptr());
  const nb::object owner = checked(reinterpret_cast<PyObject*>(descriptor));
  const std::optional<DType> dtype = built_in_dtype(descriptor->type_num);
  if (!dtype) return from_array(scalar, Sharing::never);
  Array value = Array::allocate(*dtype, 1);
  PyArray_ScalarAsCtype(scalar.ptr(), value.mutable_data());
  return {std::move(value), {}};
}

bool is_sequence(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

bool is_python_number(nb::handle object) {
  return PyLong_Check(object.ptr()) || PyFloat_CheckExact(object.ptr()) ||
         PyComplex_CheckExact(object.ptr());
}

bool holds_only_ints(nb::handle object) {
  if (!is_sequence(object)) return PyLong_Check(object.ptr());
  const std::span items(PySequence_Fast_ITEMS(object.ptr()),
                        PySequence_Fast_GET_SIZE(object.ptr()));
  return std::all_of(items.begin(), items.end(), holds_only_ints);
}

Value from_list(nb::handle list, Sharing sharing) {
  nb::handle first = list;
  for (int depth = 0; depth <= NPY_MAXDIMS && is_sequence(first) && nb::len(first) > 0; ++depth) {
    first = PySequence_Fast_GET_ITEM(first.ptr(), 0);
  }
  if (text_of(first) || is_variant(first))
    return from_objects(list);  // NumPy's own strings drop trailing zero bytes.
  try {
    Tensor tensor = from_array(list, sharing);
    if (tensor.dtype() == DType::float64 && PyLong_Check(first.ptr()) && holds_only_ints(list)) {
      // NumPy rounds them to floats if some are beyond int64.
      return from_array(contiguous(list, PyArray_DescrFromType(NPY_UINT64)), Sharing::always);
    }
    return is_sequence(first) || is_python_number(first) ? Value::literal(std::move(tensor))
                                                         : tensor;
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ValueError)) throw;
    throw argument_error(
        "the list is not rectangular; use ragged.constant for rows that differ in "
        "length, and a tuple or dict for several components");
  }
}

/// Whether the object had the dtype and shape of the value, whose memory now holds it.
bool try_to_overwrite(nb::handle object, const Value& value) {
  const Tensor& tensor = value.parts()[0];
  const DType dtype = tensor.dtype();
  if (value.kind() != Kind::dense || !is_plain(dtype) || !tensor.values().items().is_unique())
    return false;
  auto* const out = tensor.values().items().data();
  PyObject* const raw = object.ptr();
  if (value.is_literal()) {
    int overflow = 1;
    if (tensor.rank() == 0 && dtype == DType::int64 && PyLong_CheckExact(raw))
      *reinterpret_cast<int64_t*>(out) = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (tensor.rank() > 0 || dtype != DType::float64 || !PyFloat_CheckExact(raw))
      return overflow == 0;
    *reinterpret_cast<double*>(out) = PyFloat_AS_DOUBLE(raw);
  } else if (PyArray_CheckExact(raw)) {
    if (!has_form_of(as_array(object), tensor)) return false;
    std::copy_n(static_cast<std::byte*>(PyArray_DATA(as_array(object))), tensor.values().nbytes(),
                out);
  } else {
    if (tensor.rank() > 0 || Py_TYPE(raw) != scalar_type_of(dtype)) return false;
    // Each of NumPy's numbers is a header and its value, as for this one.
    std::copy_n(reinterpret_cast<std::byte*>(&PyArrayScalar_VAL(raw, Double)), item_size(dtype),
                out);
  }
  return true;
}

}  // namespace

Value to_dense_value(nb::handle object, Sharing sharing) {
  PyObject* raw = object.ptr();
  if (PyArray_CheckExact(raw)) return from_array(object, sharing);
  if (const auto text = text_of(object)) return Tensor::scalar(*text);
  if (PyFloat_CheckExact(raw)) return Value::literal(Tensor::scalar(PyFloat_AS_DOUBLE(raw)));
  if (PyLong_CheckExact(raw)) {
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(raw, &overflow);
    if (overflow == 0) return Value::literal(Tensor::scalar(number));
  }
  if (PyArray_IsScalar(raw, Generic)) return from_scalar(object);
  if (is_python_number(object)) return Value::literal(from_array(object, Sharing::never));
  if (is_sequence(object)) return from_list(object, sharing);
  if (is_variant(object)) return variants_in({&raw, 1}, {});
  if (PyRange_Check(raw)) return from_list(nb::list(object), sharing);
  return from_array(package().as_array(object), sharing);
}

bool try_to_assign(nb::handle object, Value& value) {
  if (try_to_overwrite(object, value)) return true;
  PyObject* const raw = object.ptr();
  const bool is_dense = PyArray_CheckExact(raw) || PyLong_CheckExact(raw) ||
                        PyList_CheckExact(raw) || PyFloat_CheckExact(raw) || PyBytes_Check(raw) ||
                        PyUnicode_Check(raw) || PyArray_IsScalar(raw, Generic);
  if (is_dense) value = to_dense_value(object, Sharing::never);
  return is_dense;
}

}  // namespace feedmill::python
