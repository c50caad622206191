#pragma once

#include "arrays.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/tensor/nest.h"

// Between nests and Python's tuples, named tuples, dicts and None. A list is always a tensor.

namespace feedmill::python {

struct NamedTupleType : Opaque {
  explicit NamedTupleType(nb::handle type) : type(share(nb::borrow(type))) {}
  SharedObject type;
};

/// `to_leaf` converts all that is no tuple, dict or None, and whatever stands where `declared`, if
/// it is given, has a leaf.
template <class T, class ToLeaf>
Nest<T> to_nest(nb::handle object, const ToLeaf& to_leaf, const Structure* declared = nullptr,
                int depth = 0) {
  if (depth > 0) check_limit(Limit::max_depth, depth, "the depth of tuples and dicts");
  if (object.is_none()) return {};
  const auto declared_child = [&](std::optional<size_t> index) {
    return declared != nullptr && index && *index < declared->size() ? &declared->child(*index)
                                                                     : nullptr;
  };
  if (PyTuple_Check(object.ptr()) && (declared == nullptr || !declared->is_leaf())) {
    std::vector<Nest<T>> items;
    items.reserve(nb::len(object));
    for (const nb::handle item : nb::borrow<nb::tuple>(object)) {
      items.push_back(to_nest<T>(item, to_leaf, declared_child(items.size()), depth + 1));
    }
    const bool named = !PyTuple_CheckExact(object.ptr()) && nb::hasattr(object, "_fields");
    return Nest<T>::tuple(std::move(items),
                          named ? std::make_shared<NamedTupleType>(object.type()) : nullptr);
  }
  if (!PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_MAPPING)) return to_leaf(object);
  std::vector<typename Nest<T>::Field> fields;
  for (const nb::handle item : checked(PyMapping_Items(object.ptr()))) {
    const nb::object key = item[0];
    if (!PyUnicode_Check(key.ptr()))
      throw type_error("the key {} is not a str", nb::repr(key).c_str());
    std::string name(*text_of(key));
    const Structure* child =
        declared_child(declared != nullptr ? declared->find(name) : std::nullopt);
    Nest<T> value =
        with_context(name, [&] { return to_nest<T>(item[1], to_leaf, child, depth + 1); });
    fields.emplace_back(std::move(name), std::move(value));
  }
  return Nest<T>::dict(std::move(fields));
}

/// A tuple of a dict's keys. Those of recent dicts are kept, since elements follow one pattern.
inline nb::object keys_of(const Structure& dict) {
  struct Known {
    std::vector<std::string> names;
    nb::object keys;
  };
  static auto& recent = *new std::array<Known, 16>;
  const std::vector<std::string>& names = dict.keys();
  Known& known = recent[(names.size() + (names.empty() ? 0 : std::hash<std::string>()(names[0]))) %
                        recent.size()];
  if (known.keys.is_valid() && known.names == names) return known.keys;
  nb::list keys;
  for (const std::string& name : names)
    keys.append(checked(PyUnicode_FromStringAndSize(name.data(), std::ssize(name))));
  nb::tuple all(keys);
  known = {names, all};
  return all;
}

template <class T, class FromLeaf>
nb::object from_nest(const Structure& structure, const T* leaves, const FromLeaf& from_leaf) {
  if (structure.is_leaf()) return from_leaf(*leaves);
  if (structure.form() == Structure::Form::none) return nb::none();
  const auto child = [&](size_t i) {
    return from_nest(structure.child(i), leaves + structure.first_leaf(i), from_leaf);
  };
  if (structure.form() == Structure::Form::dict) {
    nb::dict fields;
    const nb::object keys = keys_of(structure);
    for (size_t i = 0; i < structure.size(); ++i) {
      if (PyDict_SetItem(fields.ptr(), PyTuple_GET_ITEM(keys.ptr(), i), child(i).ptr()) < 0)
        throw nb::python_error();
    }
    return fields;
  }
  nb::object items = checked(PyTuple_New(static_cast<Py_ssize_t>(structure.size())));
  for (size_t i = 0; i < structure.size(); ++i)
    PyTuple_SET_ITEM(items.ptr(), i, child(i).release().ptr());
  const auto* named = dynamic_cast<const NamedTupleType*>(structure.tag());
  return named != nullptr ? nb::handle(named->type.get()).attr("_make")(items) : items;
}

}  // namespace feedmill::python
