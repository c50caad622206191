#include "feedmill/ops/declaration.h"

#include <algorithm>
#include <array>

#include "feedmill/runtime/error.h"

namespace feedmill {
namespace {

using Type = Parameter::Type;

constexpr size_t kTypeCount = std::variant_size_v<Attribute>;
constexpr std::array<std::string_view, kTypeCount> kTypeNames = {"",    "bool",  "int",  "float",
                                                                 "str", "dtype", "ints", "object"};
constexpr std::array<std::string_view, kTypeCount> kTypePhrases = {
    "None", "a bool", "an int", "a float", "a string", "a dtype", "a list of ints", "an object"};

/// Removes the text up to and with the separator, or all, and returns what stood before that.
std::string_view take_until(std::string_view& text, std::string_view separator) {
  const size_t end = std::min(text.find(separator), text.size());
  const std::string_view head = text.substr(0, end);
  text.remove_prefix(std::min(end + separator.size(), text.size()));
  return head;
}

Attribute parse_default(std::string_view text, Type type) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return text == "True";
  if (!text.starts_with('\'')) return int64_t{std::stoll(std::string(text))};
  const std::string_view quoted = text.substr(1, text.size() - 2);
  return type == Type::dtype ? Attribute(dtype_named(quoted)) : Attribute(std::string(quoted));
}

void parse_type(std::string_view text, Parameter& parameter) {
  const std::string_view outer = take_until(text, "[");
  const std::string_view inner = take_until(text, "]");
  parameter.is_list = outer == "list";
  parameter.shares_dtype = outer == "T" || inner == "T";
  if (!inner.empty() && inner != "T") parameter.literal_dtype = dtype_named(inner);
  if (parameter.is_list || outer == "T" || outer == "tensor") return;
  const auto* found = std::find(kTypeNames.begin(), kTypeNames.end(), outer);
  if (found == kTypeNames.end()) throw argument_error("there is no type {}", quote(outer));
  parameter.type = static_cast<Type>(found - kTypeNames.begin());
}

}  // namespace

Declaration::Declaration(std::string_view text) : name(take_until(text, "(")) {
  text.remove_suffix(1);
  while (!text.empty()) {
    std::string_view default_text = take_until(text, ", ");
    std::string_view type = take_until(default_text, " = ");
    Parameter parameter{std::string(take_until(type, ": "))};
    parse_type(type, parameter);
    signature += (parameters.empty() ? "(" : ", ") + parameter.name;
    if (!default_text.empty()) {
      signature += fmt::format("={}", default_text);
      const Attribute value = parse_default(default_text, parameter.type);
      parameter.default_value = value;
      if (parameter.type != Type::operand) parameter.default_value = as_setting(parameter, value);
    }
    if (parameter.type == Type::operand) operands.push_back(parameters.size());
    parameters.push_back(std::move(parameter));
  }
  signature += ")";
}

Attribute as_setting(const Parameter& parameter, Attribute value) {
  const auto type = static_cast<size_t>(parameter.type);
  if (value.index() == type) return value;
  if (value.index() == 0 && parameter.default_value) return *parameter.default_value;
  if (const auto* number = std::get_if<int64_t>(&value)) {
    if (parameter.type == Type::real) return static_cast<double>(*number);
    if (parameter.type == Type::integers) return Shape{*number};
    if (parameter.type == Type::flag && (*number == 0 || *number == 1)) return *number == 1;
  }
  throw type_error("{} must be {}, not {}", parameter.name, kTypePhrases.at(type),
                   kTypePhrases.at(value.index()));
}

}  // namespace feedmill
