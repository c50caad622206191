#include "feedmill/engine/nested.h"
#include "numpy_api.h"

namespace feedmill::python {
namespace {

/// A new reference.
PyArray_Descr* descriptor_of(DType dtype) {
  const int number = kTypeNumbers[std::to_underlying(dtype)];
  if (number != kNotBuiltIn) return PyArray_DescrFromType(number);
  return reinterpret_cast<PyArray_Descr*>(
      package().numpy_dtype(name_of(dtype).data()).release().ptr());
}

nb::object object_at(const Array& values, int64_t index, Receiver receiver) {
  if (values.dtype() == DType::variant) {
    nb::object variant = nb::cast(Variant(values.data<Variant>()[index]));
    const std::optional<Dataset> dataset = dataset_in(values.data<Variant>()[index]);
    return dataset ? package().dataset(*dataset, nb::make_tuple(variant)) : variant;
  }
  const std::string_view text = values.string_at(index);
  nb::bytes bytes(text.data(), text.size());
  return receiver.is_callable ? package().checked_bytes(bytes) : bytes;
}

nb::object new_array(const Tensor& tensor, const void* data) {
  return checked(PyArray_NewFromDescr(&PyArray_Type, descriptor_of(tensor.dtype()),
                                      static_cast<int>(tensor.rank()), tensor.shape().begin(),
                                      nullptr, const_cast<void*>(data),
                                      data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr));
}

/// A callable mostly drops its argument, and filling a small array again beats making one.
nb::object recycled_array(const Tensor& tensor) {
  static std::array<PyObject*, 61> latest = {};
  PyObject*& slot =
      latest[(tensor.size() * kDTypeCount + static_cast<size_t>(tensor.dtype())) % latest.size()];
  const bool is_free = slot != nullptr && Py_REFCNT(slot) == 1 &&
                       reinterpret_cast<PyArrayObject_fields*>(slot)->weakreflist == nullptr;
  if (is_free && has_form_of(as_array(slot), tensor) &&
      PyArray_CHKFLAGS(as_array(slot), NPY_ARRAY_WRITEABLE | NPY_ARRAY_OWNDATA))
    return nb::borrow(slot);
  nb::object array = new_array(tensor, nullptr);
  Py_XSETREF(slot, array.inc_ref().ptr());
  return array;
}

}  // namespace

nb::object to_numpy(const Tensor& tensor, Receiver receiver) {
  const Array& values = tensor.values();
  if (!is_plain(values.dtype())) {
    if (tensor.rank() == 0) return object_at(values, 0, receiver);
    nb::object array = new_array(tensor, nullptr);
    auto** items = static_cast<PyObject**>(PyArray_DATA(as_array(array)));
    for (int64_t i = 0; i < values.size(); ++i) {
      Py_XSETREF(items[i], object_at(values, i, receiver).release().ptr());
    }
    return array;
  }
  if (tensor.rank() == 0) {
    PyArray_Descr* descriptor = descriptor_of(values.dtype());
    const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(descriptor));
    return checked(PyArray_Scalar(const_cast<std::byte*>(values.data()), descriptor, nullptr));
  }
  const bool stays_frozen = receiver.takes_frozen && values.items().is_frozen();
  if (stays_frozen ||
      ((receiver.owns_memory || values.items().is_unique()) && is_worth_a_view(values))) {
    nb::object array = new_array(tensor, values.data());
    if (stays_frozen) PyArray_CLEARFLAGS(as_array(array), NPY_ARRAY_WRITEABLE);
    nb::capsule owner(new Buffer(values.items()),
                      [](void* buffer) noexcept { delete static_cast<Buffer*>(buffer); });
    PyArray_SetBaseObject(as_array(array), owner.release().ptr());
    return array;
  }
  const bool is_small_argument = receiver.is_callable && values.nbytes() <= kSmallAllocation;
  nb::object array = is_small_argument ? recycled_array(tensor) : new_array(tensor, nullptr);
  std::copy_n(values.data(), values.nbytes(),
              static_cast<std::byte*>(PyArray_DATA(as_array(array))));
  return array;
}

}  // namespace feedmill::python
