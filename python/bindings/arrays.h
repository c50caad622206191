#pragma once

#include "feedmill/tensor/value.h"
#include "interpreter.h"

// Between dense tensors and NumPy arrays, scalars and lists.

namespace feedmill::python {

void import_numpy();

/// Whether a tensor may share the memory of the array that it comes from.
enum class Sharing : uint8_t {
  always,        ///< It is used at once.
  if_read_only,  ///< It is kept, so it is a snapshot, unless the array is read-only or a memory
                 ///< map.
  never,
};

/// Python's own numbers, and lists of them, become literals.
Value to_dense_value(nb::handle object, Sharing sharing);

/// `value = to_dense_value(object, Sharing::never)` for NumPy's and Python's own arrays, numbers
/// and strings, which is quicker if the value has that form already. False for any other object.
bool try_to_assign(nb::handle object, Value& value);

/// Who receives a value.
struct Receiver {
  bool owns_memory = false;  ///< Nothing else can see the values, even if their buffer is shared.
  bool is_callable = false;  ///< Its strings refuse to be compared with a str.
  /// Values in a read-only array of its own come back as a read-only view.
  bool takes_frozen = false;
};

inline constexpr int64_t kSmallAllocation = 16 * 1024;

/// A view keeps its whole block alive, which is too much for a few bytes.
inline bool is_worth_a_view(const Array& values) {
  return values.nbytes() >= 1024 || values.pinned_bytes() <= kSmallAllocation;
}

/// A writable array that shares no values with anything else; a scalar or bytes for rank 0.
nb::object to_numpy(const Tensor& tensor, Receiver receiver);

/// The bytes of a `bytes` or the UTF-8 of a `str`; nothing for other objects.
std::optional<std::string_view> text_of(nb::handle object);

/// Steals the result of a call to the C API, or throws the error that it reports.
nb::object checked(PyObject* result);

}  // namespace feedmill::python
