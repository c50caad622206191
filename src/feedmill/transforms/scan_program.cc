#include "feedmill/transforms/scan_program.h"

#include "feedmill/engine/signature.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/tensor/column_builder.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

Expr tuple_of(const std::vector<Expr>& items) {
  return Expr::nest(Nest<Expr>::tuple({items.begin(), items.end()}));
}

/// The expression of a state and a row, as one of the state and of a tuple of `operands`: its
/// largest parts that read the row alone.
Expr with_operands_apart(const Expr& expression, std::vector<Expr>& operands) {
  struct Part {
    Expr expression;
    bool reads_state;
    bool reads_row;
  };
  const auto beside_state = [&](const Part& part) {
    if (part.reads_state || !part.reads_row) return part.expression;
    operands.push_back(part.expression);
    return element()[1][std::ssize(operands) - 1];
  };
  // With a tuple for the input, items of it are told from the whole.
  const Expr state = element()[0];
  const Expr row = element()[1];
  const Expr whole = compose(expression, tuple_of({state, row}));
  std::vector<Part> parts;
  for (const Step& step : steps_of(whole)) {
    const ExprNode& node = step.node();
    Part part{*step.expression, &node == &state.node(), &node == &row.node()};
    for (const size_t arg : step.args) {
      part.reads_state |= parts[arg].reads_state;
      part.reads_row |= parts[arg].reads_row;
    }
    if (part.reads_state && part.reads_row) {
      std::vector<Expr> args;
      for (const size_t arg : step.args) args.push_back(beside_state(parts[arg]));
      part.expression = part.expression.with_args(std::move(args));
    }
    parts.push_back(std::move(part));
  }
  return beside_state(parts.back());
}

}  // namespace

void conform_state(Element& state, const Signature& signature) {
  with_context("the state, whose first result is initial_state", [&] { signature.conform(state); });
}

ScanProgram::ScanProgram(const Expr& expression) {
  const ExprNode& node = expression.node();
  if (node.form != Form::nest || node.structure.form() != Structure::Form::tuple ||
      node.args.size() != 2)
    throw type_error("scan: the expression must be a tuple of the state and an element");
  std::vector<Expr> operands;
  next_state_ = std::make_unique<Program>(with_operands_apart(expression[0], operands));
  operands_ = std::make_unique<Program>(tuple_of(operands));
  result_ = std::make_unique<Program>(expression[1]);
}

Columns ScanProgram::run(Element& state, const Signature& state_signature,
                         const Block& rows) const {
  conform_state(state, state_signature);  // The initial one may have other partitions.
  Effects effects(nullptr);
  const Columns operands =
      operands_->run(Columns::tuple({{}, rows.columns}), rows.rows, effects, {});
  std::vector<ColumnBuilder> states;
  for (const Value& value : state.leaves()) states.emplace_back(value, rows.rows);
  for (int64_t row = 0; row < rows.rows; ++row) {
    for (size_t leaf = 0; row > 0 && leaf < states.size(); ++leaf)
      states[leaf].add(state.leaves()[leaf]);
    Columns pair = Columns::tuple({state.map([](const Value& x) { return Column::repeated(x, 1); }),
                                   operands.map([=](const Column& x) { return x.slice(row, 1); })});
    state = next_state_->run(std::move(pair), 1, effects, {}).map([](const Column& x) {
      return x.row(0);
    });
    conform_state(state, state_signature);
  }
  const Columns before =
      state.map_named([&](const Value&, size_t leaf) { return states[leaf].finish(); });
  return result_->run(Columns::tuple({before, rows.columns}), rows.rows, effects, {});
}

}  // namespace feedmill
