#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "bindings.h"
#include "elements.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"
#include "feedmill/ops/strings/vocabulary.h"
#include "feedmill/serialization/sparse_tensors_map.h"

namespace feedmill::python {
namespace {

Attribute to_attribute(nb::handle value, std::string_view name) {
  if (value.is_none()) return {};
  if (PyBool_Check(value.ptr())) return value.ptr() == Py_True;
  if (PyFloat_Check(value.ptr())) return nb::cast<double>(value);
  if (const auto text = text_of(value)) return std::string(*text);
  if (nb::isinstance<DType>(value)) return nb::cast<DType>(value);
  if (nb::isinstance<Vocabulary>(value)) return nb::cast<const Vocabulary&>(value).table();
  if (nb::isinstance<SparseTensorsMap>(value))
    return nb::cast<const SparseTensorsMap&>(value).store();
  if (nb::hasattr(value, "__len__")) return to_shape(value);
  return to_int(value, name);
}

nb::object run_now(const Expr& expression, const Element& input) {
  Element result;
  without_gil([&] { result = evaluate(expression, input); });
  return from_element(result, {});
}

/// An op's result if all arguments are values, and else its expression.
nb::object apply(std::string_view name, const nb::tuple& args, const nb::dict& settings) {
  Attributes attributes;
  with_context(name, [&] {
    for (const auto [key, value] : settings) {
      attributes.emplace_back(*text_of(key), to_attribute(value, *text_of(key)));
    }
  });
  Op op(name, std::move(attributes));
  bool lazy = false;
  for (const nb::handle arg : args) lazy |= is_expr(arg);
  const bool kept = lazy || op.definition().store_access == StoreAccess::adds;
  std::vector<Expr> operands;
  with_context(name, [&] {
    for (const nb::handle arg : args) {
      operands.push_back(is_expr(arg)
                             ? to_expr(arg)
                             : to_value(arg, kept ? Sharing::if_read_only : Sharing::always));
    }
  });
  const Expr expression(std::move(op), std::move(operands));
  return lazy ? from_expr(expression) : run_now(expression, {});
}

VocabularyOptions vocabulary_options(const nb::tuple& settings) {
  return {to_int(settings[0], "first_id"), to_optional_int(settings[1], "default"),
          to_int(settings[2], "num_oov_buckets"), nb::cast<DType>(settings[3])};
}

}  // namespace

void bind_ops(nb::module_& module) {
  nb::enum_<DType> dtypes(module, "DType");
  for (int i = 0; i < kDTypeCount; ++i) {
    dtypes.value(name_of(static_cast<DType>(i)).data(), static_cast<DType>(i));
  }
  module.def("dtype_named", dtype_named);
  const nb::class_<Variant> variant(module, "Variant", "One opaque value of the variant dtype.");

  nb::class_<Expr>(module, "Expr")
      .def_static("input", Expr::input)
      .def("field", [](const Expr& self, std::string_view key) { return self[key]; })
      .def("item",
           [](const Expr& self, Any position) { return self[to_int(position, "an index")]; });
  module.def("apply", apply);
  module.def("evaluate", [](const nb::tuple& expression_and_input) {
    const Expr expression = to_expr(expression_and_input[0]);
    const bool kept = !Program(expression).store_uses().empty();
    return run_now(expression, to_element(expression_and_input[1],
                                          kept ? Sharing::if_read_only : Sharing::always));
  });
  module.def("constant",
             [](Any value) { return from_element(settle(to_value(value, Sharing::always)), {}); });
  module.def("constant", [](Any value, DType dtype) {
    return from_element(convert(to_value(value, Sharing::always), dtype), {});
  });

  nb::class_<Vocabulary>(module, "Vocabulary")
      .def_static("of",
                  [](Any tokens, const nb::tuple& settings) {
                    return Vocabulary(to_value(tokens, Sharing::always).dense(),
                                      vocabulary_options(settings));
                  })
      .def_static("from_file",
                  [](const nb::bytes& path, const nb::tuple& settings) {
                    return Vocabulary::from_file(std::string(*text_of(path)),
                                                 vocabulary_options(settings));
                  })
      .def("size", &Vocabulary::size);

  nb::class_<SparseTensorsMap>(module, "SparseTensorsMap")
      .def(nb::init<>())
      .def_static("shared", &SparseTensorsMap::shared)
      .def("size", &SparseTensorsMap::size)
      .def("nbytes", &SparseTensorsMap::nbytes)
      .def("clear", &SparseTensorsMap::clear);
}

}  // namespace feedmill::python
