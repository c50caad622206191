#pragma once

// NumPy's C API, for the files that convert arrays. arrays.cc imports it.

#define NPY_NO_DEPRECATED_API NPY_1_25_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL feedmill_numpy_api
#ifndef FEEDMILL_IMPORTS_NUMPY
#define NO_IMPORT_ARRAY
#endif

#include "arrays.h"

// Python.h must come first.
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <algorithm>
#include <utility>

namespace feedmill::python {

inline constexpr int kNotBuiltIn = -1;
inline constexpr std::array<int, kDTypeCount> kTypeNumbers = {
    NPY_BOOL,    NPY_INT8,      NPY_INT16,      NPY_INT32,   NPY_INT64,   NPY_UINT8,
    NPY_UINT16,  NPY_UINT32,    NPY_UINT64,     NPY_FLOAT16, kNotBuiltIn, NPY_FLOAT32,
    NPY_FLOAT64, NPY_COMPLEX64, NPY_COMPLEX128, NPY_OBJECT,  NPY_OBJECT};

inline PyArrayObject* as_array(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

inline bool has_form_of(PyArrayObject* array, const Tensor& tensor) {
  return PyArray_TYPE(array) == kTypeNumbers[std::to_underlying(tensor.dtype())] &&
         PyArray_ISCARRAY_RO(array) && PyArray_NDIM(array) == tensor.rank() &&
         std::equal(tensor.shape().begin(), tensor.shape().end(), PyArray_DIMS(array),
                    std::equal_to());
}

}  // namespace feedmill::python
