#include "feedmill/ops/expr.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

Expr default_of(const Parameter& parameter) {
  if (!parameter.default_value)
    throw type_error("{} is needed, and cannot be None", parameter.name);
  const auto* number = std::get_if<int64_t>(&*parameter.default_value);
  static const auto* const none = new Expr(Element());  // Workers outlive statics.
  return number != nullptr ? Expr(*number) : *none;
}

void fill_in_defaults(const Declaration& declaration, std::vector<Expr>& operands) {
  if (declaration.takes_list()) {
    if (operands.empty()) throw argument_error("{} is empty", declaration.operand(0).name);
  } else if (operands.size() > declaration.operands.size()) {
    throw type_error("there are {} operands, not {}", operands.size(), declaration.operands.size());
  }
  for (size_t i = 0; i < operands.size(); ++i) {
    if (operands[i].is_none()) operands[i] = default_of(declaration.operand(i));
  }
  while (operands.size() < declaration.operands.size()) {
    operands.push_back(default_of(declaration.operand(operands.size())));
  }
}

bool is_nest(const ExprNode& node, Structure::Form form) {
  return node.form == Form::nest && node.structure.form() == form;
}

}  // namespace

Expr::Expr(ExprNode&& node) {
  for (const Expr& arg : node.args) node.depth = std::max(node.depth, arg.node().depth + 1);
  if (node.depth > kMaxDepth) throw argument_error("expressions nest at most {} deep", kMaxDepth);
  auto shared = std::make_shared<ExprNode>(std::move(node));
  if (shared->op) shared->op->node_ = shared.get();
  node_ = std::move(shared);
}

Expr::Expr(Element constant) {
  if (constant.is_none() || constant.structure().is_leaf()) {
    node_ = std::make_shared<ExprNode>(Form::constant, std::vector<Expr>(), std::move(constant));
  } else {
    *this = nest(constant.map([](const Value& value) { return Expr(value); }));
  }
}

Expr Expr::input() { return Expr(ExprNode{.form = Form::input}); }

Expr Expr::apply(Op op, std::vector<Expr> operands) {
  const OpDefinition& definition = op.definition();
  with_context(op.name(), [&] { fill_in_defaults(op.declaration(), operands); });
  if (definition.expand) {
    return with_context(op.name(), [&] { return definition.expand(op, operands); });
  }
  std::optional<Seed> seed;
  if (definition.draws) {
    const auto* given = op.find<int64_t>("seed");
    seed = Seed::given_or_drawn(given != nullptr ? std::optional(*given) : std::nullopt);
  }
  return Expr(ExprNode{
      .form = Form::apply, .args = std::move(operands), .op = std::move(op), .seed = seed});
}

Expr Expr::nest(const Nest<Expr>& parts) {
  if (parts.structure().is_leaf()) return parts.leaf();
  std::vector<Expr> children;
  for (size_t i = 0; i < parts.structure().size(); ++i) children.push_back(nest(parts.child(i)));
  return nest(parts.structure(), std::move(children));
}

Expr Expr::nest(const Structure& model, std::vector<Expr> children) {
  Structure flat = model.with_children(std::vector<Structure>(children.size()));
  return Expr(
      ExprNode{.form = Form::nest, .args = std::move(children), .structure = std::move(flat)});
}

// A part of a nest that is built right here is that part, so the others are neither read nor run.

Expr Expr::operator[](std::string_view key) const {
  if (node_->form == Form::with_field) {
    return node_->key == key ? node_->args[1] : node_->args[0][key];
  }
  if (is_nest(*node_, Structure::Form::dict)) return node_->args[node_->structure.index_of(key)];
  return Expr(ExprNode{.form = Form::field, .args = {*this}, .key = std::string(key)});
}

Expr Expr::operator[](int64_t position) const {
  if (is_none()) throw type_error("None has no item {}", position);
  if (is_nest(*node_, Structure::Form::tuple)) {
    return node_->args[node_->structure.index_of(position)];
  }
  return Expr(ExprNode{
      .form = Form::item, .args = {*this, position}, .position = position, .op = Op("index")});
}

Expr Expr::with(const std::string& key, const Expr& value) const {
  return Expr(ExprNode{.form = Form::with_field, .args = {*this, value}, .key = key});
}

Expr Expr::with_args(std::vector<Expr> args) const {
  if (node_->form == Form::field) return args[0][node_->key];
  if (node_->form == Form::item) return args[0][node_->position];
  if (node_->form == Form::apply) {
    with_context(node_->op->name(), [&] { fill_in_defaults(node_->op->declaration(), args); });
  }
  ExprNode node = *node_;
  node.args = std::move(args);
  node.depth = 1;
  return Expr(std::move(node));
}

}  // namespace feedmill
