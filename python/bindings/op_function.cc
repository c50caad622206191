// Any op as a Python function, from its declaration.

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "bindings.h"
#include "elements.h"
#include "expressions.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/strings/vocabulary.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/sparse_tensors_map.h"
#include "integers.h"

namespace feedmill::python {
namespace {

using Type = Parameter::Type;
using Arguments = boost::container::small_vector<nb::handle, 8>;

std::span<PyObject*> items_of(nb::handle object) {
  if (!PyList_Check(object.ptr()) && !PyTuple_Check(object.ptr())) return {};
  return {PySequence_Fast_ITEMS(object.ptr()),
          static_cast<size_t>(PySequence_Fast_GET_SIZE(object.ptr()))};
}

/// Whether it is an expression, or a list with one inside.
bool holds_expr(nb::handle object, int depth = 0) {
  if (!PyType_HasFeature(Py_TYPE(object.ptr()), Py_TPFLAGS_HEAPTYPE) && items_of(object).empty())
    return false;
  return is_expr(object) ||
         (depth < get_limit(Limit::max_rank) &&
          std::ranges::any_of(
              items_of(object), [=](nb::handle item) { return holds_expr(item, depth + 1); }));
}

Attribute to_setting(nb::handle value, const Parameter& parameter) {
  const std::string& name = parameter.name;
  if (value.is_none()) return {};
  if (holds_expr(value))
    throw type_error("{} is fixed when the op is built, and cannot be an expression", name);
  switch (parameter.type) {
    case Type::integer:
      return to_int(value, name);
    case Type::integers:
      return with_context(name, [&] { return to_shape(value); });
    case Type::dtype:
      return nb::cast<DType>(package().core_dtype(value));
    case Type::object: {
      const nb::object resource = value.attr("_resource");
      return nb::isinstance<Vocabulary>(resource)
                 ? nb::cast<const Vocabulary&>(resource).table()
                 : nb::cast<const SparseTensorsMap&>(resource).store();
    }
    default:
      if (const auto text = text_of(value)) return std::string(*text);
      if (PyNumber_Check(value.ptr()) == 0)
        throw type_error("{} cannot be {}", name, nb::repr(value).c_str());
      return parameter.type == Type::flag ? Attribute(static_cast<bool>(nb::bool_(value)))
                                          : static_cast<double>(nb::float_(value));
  }
}

Expr to_operand(nb::handle object, const Parameter& parameter, Sharing sharing, bool is_lazy,
                int depth = 0) {
  if (is_expr(object)) return to_expr(object);
  if (object.is_none()) return depth == 0 ? Expr(Element()) : Expr(kUnknown);
  const std::span items = items_of(object);
  const bool has_open_size = parameter.name == "shape" && std::ranges::count(items, Py_None) > 0;
  if (!has_open_size && !(is_lazy && holds_expr(object, depth))) return to_value(object, sharing);
  std::vector<Expr> parts;
  for (const nb::handle item : nb::tuple(object)) {
    if (item.is_none() && !has_open_size) throw type_error("{} cannot hold None", parameter.name);
    parts.push_back(to_operand(item, parameter, sharing, is_lazy, depth + 1));
  }
  return Expr::apply(Op("stack"), std::move(parts));
}

class OpFunction {
 public:
  explicit OpFunction(std::string_view name)
      : definition_(op_named(name)), parameters_(definition_.declaration.parameters) {}

  const OpDefinition& definition() const { return definition_; }

  /// The op's result if all arguments are values, and else its expression.
  nb::object call(const nb::tuple& positional, const nb::dict& named) const {
    std::vector<Attribute> settings(parameters_.size());
    std::vector<Expr> operands;
    operands.reserve(definition_.declaration.operands.size());
    bool is_lazy = definition_.draws.has_value();
    with_context(definition_.declaration.name, [&] {
      const auto arguments = in_declared_order(positional, named);
      for (const nb::handle argument : arguments) is_lazy = is_lazy || holds_expr(argument);
      const Sharing sharing = is_lazy || definition_.store_access == StoreAccess::adds
                                  ? Sharing::if_read_only
                                  : Sharing::always;
      for (size_t i = 0; i < arguments.size(); ++i) {
        const Parameter& parameter = parameters_[i];
        if (parameter.type != Type::operand) {
          settings[i] = to_setting(arguments[i], parameter);
        } else if (!parameter.is_list) {
          operands.push_back(to_operand(arguments[i], parameter, sharing, is_lazy));
        } else if (!PyList_Check(arguments[i].ptr()) && !PyTuple_Check(arguments[i].ptr())) {
          throw type_error("{} must be a list, not a {}", parameter.name,
                           Py_TYPE(arguments[i].ptr())->tp_name);
        } else {
          for (const nb::handle item : nb::tuple(arguments[i]))
            operands.push_back(to_operand(item, parameter, sharing, is_lazy));
        }
      }
    });
    Op op(definition_, std::move(settings));
    const int64_t results =
        is_lazy && definition_.result_count
            ? with_context(op.name(), [&] { return definition_.result_count(op); })
            : 0;
    const Expr expression = Expr::apply(std::move(op), std::move(operands));
    if (!is_lazy) return run_now(expression, {}, {});
    if (results == 0) return from_expr(expression);
    nb::list items;
    for (int64_t i = 0; i < results; ++i) items.append(from_expr(expression[i]));
    return nb::tuple(items);
  }

 private:
  /// None for those that are left out. TensorFlow's `name` is accepted, and has no effect.
  Arguments in_declared_order(const nb::tuple& positional, const nb::dict& named) const {
    if (positional.size() > parameters_.size()) {
      throw type_error("there are {} arguments for {}", positional.size(),
                       definition_.declaration.signature);
    }
    Arguments arguments(parameters_.size());
    std::ranges::copy(items_of(positional), arguments.begin());
    for (const auto [key, value] : named) {
      const std::string_view name = *text_of(key);
      if (name == "name") continue;
      const size_t place =
          std::ranges::find(parameters_, name, &Parameter::name) - parameters_.begin();
      if (place == arguments.size())
        throw type_error("there is no argument {} in {}", quote(name),
                         definition_.declaration.signature);
      if (arguments[place].is_valid()) throw type_error("{} is given twice", name);
      arguments[place] = value;
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (!arguments[i].is_valid() && !parameters_[i].default_value)
        throw type_error("{} is needed", parameters_[i].name);
      if (!arguments[i].is_valid()) arguments[i] = Py_None;
    }
    return arguments;
  }

  const OpDefinition& definition_;
  const std::vector<Parameter>& parameters_;
};

}  // namespace

void bind_op_function(nb::module_& module) {
  module.def("op_names", op_names);
  nb::class_<OpFunction>(module, "Op")
      .def(nb::init<std::string_view>())
      .def("call", &OpFunction::call)
      .def_prop_ro("signature",
                   [](const OpFunction& self) { return self.definition().declaration.signature; })
      .def_prop_ro("doc", [](const OpFunction& self) { return self.definition().doc; })
      .def_prop_ro("draws",
                   [](const OpFunction& self) { return self.definition().draws.has_value(); });
}

}  // namespace feedmill::python
