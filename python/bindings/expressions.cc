#include "expressions.h"

#include "elements.h"
#include "feedmill/ops/program.h"
#include "nests.h"

namespace feedmill::python {

Expr to_expr(nb::handle object) {
  return Expr::nest(to_nest<Expr>(object, [](nb::handle leaf) {
    return is_expr(leaf) ? nb::cast<Expr>(leaf.attr("_node"))
                         : Expr(to_value(leaf, Sharing::if_read_only));
  }));
}

nb::object from_expr(const Expr& expr) { return package().expr(nb::cast(expr)); }

nb::object from_nested_expr(const Expr& expression) {
  const auto unfold = [](this const auto& self, const Expr& part) -> Nest<Expr> {
    if (part.is_none()) return {};
    if (part.node().form != ExprNode::Form::nest) return part;
    std::vector<Nest<Expr>> items;
    for (const Expr& arg : part.node().args) items.push_back(self(arg));
    return Nest<Expr>::like(part.node().structure, std::move(items));
  };
  const Nest<Expr> parts = unfold(expression);
  return from_nest(parts.structure(), parts.leaves().data(), from_expr);
}

nb::object run_now(const Expr& expression, const Element& input, const EvaluateOptions& options) {
  Element result;
  const auto run = [&] { result = evaluate(expression, input, options); };
  // An op that waits for a file lets the GIL go by itself, and looks out for Ctrl-C meanwhile.
  const ExprNode& last = expression.node();
  const bool waits = last.depth > 2 ? Program(expression).reads_files()
                                    : last.op && last.op->definition().reads_files;
  waits ? run() : without_gil(run);
  return from_element(result, {.takes_frozen = true});
}

}  // namespace feedmill::python
