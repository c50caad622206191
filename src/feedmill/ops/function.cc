#include "feedmill/ops/function.h"

namespace feedmill {

Expr Argument::as_operand(const Parameter& parameter) const {
  if (is_list_) return Expr::apply(Op("stack"), operands_);
  if (!operands_.empty()) return operands_[0];
  return std::visit(
      [&]<class T>(const T& value) -> Expr {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Element();
        } else if constexpr (std::is_same_v<T, Shape>) {
          return std::vector<int64_t>(value.begin(), value.end());
        } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
          return value;
        } else {
          throw type_error("{} must be a value or an expression", parameter.name);
        }
      },
      setting_);
}

Expr call_op(std::string_view name, std::span<const Argument> first,
             std::span<const Argument> rest) {
  const OpDefinition& definition = op_named(name);
  const auto& parameters = definition.declaration.parameters;
  std::vector<Attribute> settings(parameters.size());
  std::vector<Expr> operands;
  with_context(name, [&] {
    for (size_t i = 0; i < first.size() + rest.size(); ++i) {
      const Argument& argument = i < first.size() ? first[i] : rest[i - first.size()];
      const Parameter& parameter = parameters.at(i);
      if (parameter.is_list) {
        if (!argument.is_list_) throw type_error("{} must be a vector of values", parameter.name);
        operands = argument.operands_;
      } else if (parameter.type == Parameter::Type::operand) {
        operands.push_back(argument.as_operand(parameter));
      } else if (argument.operands_.empty()) {
        settings[i] = argument.setting_;
      } else {
        throw type_error("{} is a setting, and cannot be a tensor or an expression",
                         parameter.name);
      }
    }
  });
  return Expr::apply(Op(definition, std::move(settings)), std::move(operands));
}

}  // namespace feedmill
