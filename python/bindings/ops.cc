#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <algorithm>

#include "bindings.h"
#include "composite.h"
#include "elements.h"
#include "expressions.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"
#include "feedmill/ops/strings/vocabulary.h"
#include "feedmill/serialization/saved_expression.h"
#include "feedmill/serialization/sparse_tensors_map.h"
#include "integers.h"
#include "nests.h"

namespace feedmill::python {
namespace {

nb::object evaluate_or_compose(const nb::tuple& arguments) {
  const Expr expression = to_expr(arguments[0]);
  const Nest<bool> are_lazy = to_nest<bool>(arguments[1], is_expr);
  if (std::ranges::count(are_lazy.leaves(), true) > 0)
    return from_nested_expr(compose(expression, to_expr(arguments[1])));
  const bool is_kept = !Program(expression).store_uses().empty();
  return run_now(expression,
                 to_element(arguments[1], is_kept ? Sharing::if_read_only : Sharing::always),
                 {to_optional_int(arguments[2], "seed")});
}

nb::object inputs_of(Any expression) {
  const DependentInputs inputs = dependent_inputs(to_expr(expression));
  if (inputs.whole_element) return nb::none();
  nb::set parts;
  for (const std::string& field : inputs.fields) parts.add(field);
  for (const int64_t item : inputs.items) parts.add(item);
  return parts;
}

void bind_expressions(nb::module_& module) {
  nb::class_<Expr>(module, "Expr")
      .def_static("input", Expr::input)
      .def("field", [](const Expr& self, std::string_view key) { return self[key]; })
      .def("item",
           [](const Expr& self, Any position) { return self[to_int(position, "an index")]; })
      .def_static("encode",
                  [](Any nest) {
                    const std::string bytes = encode_expression(to_expr(nest));
                    return nb::bytes(bytes.data(), bytes.size());
                  })
      .def_static("decode",
                  [](const nb::bytes& bytes) { return decode_expression(*text_of(bytes)); });
  module.def("evaluate", evaluate_or_compose);
  module.def("dependent_inputs", inputs_of);
  module.def("save_expression", [](Any expression, const nb::bytes& path) {
    io::save_expression(to_expr(expression), std::string(*text_of(path)));
  });
  module.def("load_expression", [](const nb::bytes& path) {
    return from_nested_expr(io::load_expression(std::string(*text_of(path))));
  });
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

  bind_composite(module);
  bind_op_function(module);
  bind_expressions(module);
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
      .def("tokens",
           [](const Vocabulary& self) { return to_numpy({self.tokens(), {self.size()}}, {}); })
      .def("settings",
           [](const Vocabulary& self) {
             const VocabularyOptions& own = self.options();
             return nb::make_tuple(own.first_id, own.default_id, own.num_oov_buckets,
                                   name_of(own.dtype).data());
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
