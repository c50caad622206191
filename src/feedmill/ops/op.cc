#include "feedmill/ops/op.h"

#include <map>

#include "feedmill/ops/expr.h"
#include "feedmill/ops/literal.h"

namespace feedmill {
namespace {

using Registry = std::map<std::string, OpDefinition, std::less<>>;

Registry& registry() {
  static auto* const definitions = new Registry;  // Workers outlive statics.
  return *definitions;
}

struct AttributeText {
  std::string operator()(std::monostate /*absent*/) const { return "None"; }
  std::string operator()(const std::string& text) const { return quote(text, text.size()); }
  std::string operator()(DType dtype) const { return std::string(name_of(dtype)); }
  std::string operator()(const Shape& shape) const { return to_string(shape); }
  std::string operator()(const std::shared_ptr<Resource>& object) const {
    return object->describe();
  }
  std::string operator()(auto number) const { return fmt::format("{}", number); }
};

std::vector<Attribute> in_declared_order(const Declaration& declaration, const Attributes& named) {
  const auto& parameters = declaration.parameters;
  std::vector<Attribute> settings(parameters.size());
  for (const auto& [name, value] : named) {
    size_t i = 0;
    while (i < parameters.size() && parameters[i].name != name) ++i;
    if (i == parameters.size() || parameters[i].type == Parameter::Type::operand) {
      throw argument_error("{} has no setting {}", declaration.name, quote(name));
    }
    settings[i] = value;
  }
  return settings;
}

/// The data can decide a result's rank, and a column has only one.
void check_same_ranks(const Element& first, const Element& other) {
  for (size_t leaf = 0; leaf < first.leaves().size(); ++leaf) {
    if (first.leaves()[leaf].rank() != other.leaves()[leaf].rank()) {
      throw data_error("the results differ in rank");
    }
  }
}

std::optional<Shape> known_integers_of(const ExprNode& node) {
  if (node.form == ExprNode::Form::constant && node.constant.structure().is_leaf()) {
    const Value& value = node.constant.leaf();
    const bool fits = is_integer(value.dtype()) || value.parts()[0].size() == 0;
    if (value.kind() != Kind::dense || !fits) return std::nullopt;
    return shape_from(value);
  }
  if (node.form != ExprNode::Form::apply || node.op->name() != "stack") return std::nullopt;
  Shape items;  // The rule checks that they are scalars.
  for (const Expr& item : node.args) {
    const std::optional<Shape> known = known_integers_of(item.node());
    items.push_back(known && known->rank() == 1 ? (*known)[0] : kUnknown);
  }
  return items;
}

}  // namespace

OpDefinition& define_op(std::string_view declaration, std::string_view doc, Rule rule,
                        Kernel kernel) {
  OpDefinition definition{Declaration(declaration), std::string(doc), std::move(rule),
                          std::move(kernel)};
  if (const auto* each = definition.kernel.target<PerElement>())
    definition.on_values = each->function;
  const std::string name = definition.declaration.name;
  const auto [place, is_new] = registry().emplace(name, std::move(definition));
  if (!is_new) throw argument_error("the op {} is defined twice", name);
  return place->second;
}

const OpDefinition& op_named(std::string_view name) {
  const auto found = registry().find(name);
  if (found == registry().end()) throw argument_error("there is no op {}", quote(name));
  return found->second;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const auto& [name, definition] : registry()) names.push_back(name);
  return names;
}

Op::Op(const OpDefinition& definition, std::vector<Attribute> settings)
    : definition_(&definition), settings_(std::move(settings)) {
  with_context(name(), [&] {
    for (size_t i = 0; i < settings_.size(); ++i) {
      const Parameter& parameter = declaration().parameters[i];
      if (parameter.type == Parameter::Type::operand) continue;
      settings_[i] = as_setting(parameter, std::move(settings_[i]));
    }
    if (definition.prepare) prepared_ = definition.prepare(*this);
  });
}

Op::Op(std::string_view name, const Attributes& settings)
    : Op(op_named(name), in_declared_order(op_named(name).declaration, settings)) {}

Attributes Op::changed_settings() const {
  Attributes changed;
  for (size_t i = 0; i < settings_.size(); ++i) {
    const Parameter& parameter = declaration().parameters[i];
    if (parameter.type != Parameter::Type::operand && parameter.default_value != settings_[i]) {
      changed.emplace_back(parameter.name, settings_[i]);
    }
  }
  return changed;
}

std::string Op::describe() const {
  std::string settings;
  for (const auto& [key, value] : changed_settings()) {
    settings += (settings.empty() ? "" : ", ") + key + "=" + std::visit(AttributeText{}, value);
  }
  return settings.empty() ? name() : name() + "(" + settings + ")";
}

const Attribute* Op::find_setting(std::string_view name) const {
  for (size_t i = 0; i < settings_.size(); ++i) {
    if (declaration().parameters[i].name == name) return &settings_[i];
  }
  return nullptr;
}

size_t Op::operand_position(std::string_view name) const {
  size_t position = 0;
  while (declaration().parameters[declaration().operands.at(position)].name != name) ++position;
  return position;
}

std::optional<size_t> Op::index_among_given(std::string_view name) const {
  const size_t position = operand_position(name);
  if (node_->args[position].is_none()) return std::nullopt;
  size_t index = 0;
  for (size_t i = 0; i < position; ++i) index += node_->args[i].is_none() ? 0 : 1;
  return index;
}

std::optional<Shape> Op::known_integers(std::string_view name) const {
  return known_integers_of(node_->args[operand_position(name)].node());
}

bool Op::is_constant(std::string_view name) const {
  return node_->args[operand_position(name)].node().form == ExprNode::Form::constant;
}

Column* Call::given(std::string_view name) const { return op.given(args, name); }

std::optional<DenseColumn> Call::integers(std::string_view name) const {
  const Column* column = given(name);
  if (column == nullptr) return std::nullopt;
  return DenseColumn{column->stored().layout, as_int64(column->stored().values)};
}

DenseColumn Call::fill_values(std::string_view name) const {
  if (const Column* column = given(name)) return column->stored();
  return DenseColumn::repeated({Array::zero(result.leaves()[0].dtype), {}}, rows);
}

std::vector<Spec> specs_of(Values values) {
  std::vector<Spec> specs;
  specs.reserve(values.size());
  for (const Value& value : values) specs.push_back(value.spec());
  return specs;
}

Columns pack(std::span<const Element* const> elements) {
  std::vector<const Value*> values(elements.size());
  return elements[0]->map_named([&](const Value& /*first*/, size_t leaf) {
    for (size_t row = 0; row < elements.size(); ++row) values[row] = &elements[row]->leaves()[leaf];
    return Column::of(values);
  });
}

Columns PerElement::operator()(const Call& call) const {
  std::vector<Element> results;
  std::vector<const Element*> pointers;
  results.reserve(call.rows);
  std::vector<Value> args;
  for (int64_t row = 0; row < call.rows; ++row) {
    args.clear();
    for (const Column& column : call.args) args.push_back(column.row(row));
    pointers.push_back(&results.emplace_back(function(call.op, args)));
    check_same_ranks(results.front(), results.back());
  }
  return pack(pointers);
}

}  // namespace feedmill
