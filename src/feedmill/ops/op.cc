#include "feedmill/ops/op.h"

#include <map>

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

/// The data can decide a sparse result's rank, and a column has only one.
void check_same_ranks(const Element& first, const Element& other) {
  for (size_t leaf = 0; leaf < first.leaves().size(); ++leaf) {
    const Value& value = first.leaves()[leaf];
    if (value.kind() == Kind::sparse && value.parts()[kDenseShapePart].size() !=
                                            other.leaves()[leaf].parts()[kDenseShapePart].size()) {
      throw data_error("the results differ in rank");
    }
  }
}

}  // namespace

void define_op(OpDefinition definition) {
  const std::string name = definition.name;
  registry().emplace(name, std::move(definition));
}

Op::Op(std::string_view name, Attributes attributes) : attributes_(std::move(attributes)) {
  const auto found = registry().find(name);
  if (found == registry().end()) throw argument_error("there is no op {}", quote(name));
  definition_ = &found->second;
  if (definition_->prepare) {
    prepared_ = with_context(name, [&] { return definition_->prepare(*this); });
  }
}

std::string Op::describe() const {
  std::string settings;
  for (const auto& [key, value] : attributes_) {
    if (std::holds_alternative<std::monostate>(value)) continue;
    settings += (settings.empty() ? "" : ", ") + key + "=" + std::visit(AttributeText{}, value);
  }
  return settings.empty() ? name() : name() + "(" + settings + ")";
}

const Attribute* Op::find_attribute(std::string_view name) const {
  for (const auto& [key, value] : attributes_) {
    if (key == name) return std::holds_alternative<std::monostate>(value) ? nullptr : &value;
  }
  return nullptr;
}

Error Op::wrong_type(std::string_view name, const Attribute& expected) {
  constexpr std::array<std::string_view, std::variant_size_v<Attribute>> kTypes = {
      "None", "a bool", "an int", "a float", "a string", "a dtype", "a list of ints", "an object"};
  return type_error("{} must be {}", name, kTypes.at(expected.index()));
}

std::vector<Spec> specs_of(std::span<const Value> values) {
  std::vector<Spec> specs;
  specs.reserve(values.size());
  for (const Value& value : values) specs.push_back(value.spec());
  return specs;
}

DenseColumn fill_values(const Call& call, size_t index) {
  if (index < call.args.size()) return call.args[index].stored();
  return DenseColumn::repeated({Array::zero(call.args[0].dtype()), {}}, call.rows);
}

Columns pack(std::span<const Element* const> elements) {
  std::vector<const Value*> values(elements.size());
  return elements[0]->map_named([&](const Value& /*first*/, size_t leaf) {
    for (size_t row = 0; row < elements.size(); ++row) values[row] = &elements[row]->leaves()[leaf];
    return Column::of(values);
  });
}

Kernel per_element(std::function<Element(const Op&, std::span<const Value>)> function) {
  return [function = std::move(function)](const Call& call) {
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
  };
}

}  // namespace feedmill
