#include "feedmill/ops/expr.h"

#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

}  // namespace

Expr::Expr(ExprNode node) {
  for (const Expr& arg : node.args) node.depth = std::max(node.depth, arg.node().depth + 1);
  if (node.depth > kMaxDepth) throw argument_error("expressions nest at most {} deep", kMaxDepth);
  node_ = std::make_shared<const ExprNode>(std::move(node));
}

Expr::Expr(const Element& constant)
    : Expr(ExprNode{.form = Form::constant, .constant = constant}) {}

Expr::Expr(Op op, std::vector<Expr> args)
    : Expr(ExprNode{.form = Form::apply, .args = std::move(args), .op = std::move(op)}) {}

Expr Expr::input() { return Expr(ExprNode{.form = Form::input}); }

Expr Expr::nest(const Nest<Expr>& parts) {
  if (parts.structure().is_leaf()) return parts.leaf();
  ExprNode node{.form = Form::nest, .structure = parts.structure()};
  for (size_t i = 0; i < parts.structure().size(); ++i) node.args.push_back(nest(parts.child(i)));
  return Expr(std::move(node));
}

Expr Expr::operator[](std::string_view key) const {
  return Expr(ExprNode{.form = Form::field, .args = {*this}, .key = std::string(key)});
}

Expr Expr::operator[](int64_t position) const {
  return Expr(ExprNode{.form = Form::item,
                       .args = {*this},
                       .position = position,
                       .op = Op("index", {{"position", position}})});
}

Expr Expr::with(const std::string& key, const Expr& value) const {
  return Expr(ExprNode{.form = Form::with_field, .args = {*this, value}, .key = key});
}

Element evaluate(const Expr& expression, const Element& input) {
  const Columns one_row =
      input.map([](const Value& value) { return Column::repeated(settle(value), 1); });
  Effects effects(nullptr);
  const Columns result = Program(expression).run(one_row, 1, effects);
  effects.commit();
  return result.map([](const Column& column) { return column.row(0); });
}

}  // namespace feedmill
