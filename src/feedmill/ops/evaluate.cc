#include "feedmill/ops/evaluate.h"

#include <set>

#include "feedmill/ops/effects.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"
#include "feedmill/runtime/float_mode.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

/// Runs an op on constants without making columns of them, if it has a form for that.
std::optional<Element> try_directly(const ExprNode& node) {
  if (node.form != Form::apply) return std::nullopt;
  const Op& op = *node.op;
  const auto is_constant = [](const Expr& arg) { return arg.node().form == Form::constant; };
  if (!op.definition().on_values || !std::all_of(node.args.begin(), node.args.end(), is_constant)) {
    return std::nullopt;
  }
  return with_context(op.name(), [&] {
    LiteralDTypes dtypes(op);
    for (size_t i = 0; i < node.args.size(); ++i) {
      if (!node.args[i].is_none()) dtypes.meet(i, node.args[i].node().constant.leaf());
    }
    std::vector<Value> args;
    args.reserve(node.args.size());
    for (size_t i = 0; i < node.args.size(); ++i) {
      if (!node.args[i].is_none())
        args.push_back(dtypes.settle(i, node.args[i].node().constant.leaf()));
    }
    op.definition().rule(op, specs_of(args));
    return op.definition().on_values(op, args);
  });
}

}  // namespace

Element evaluate(const Expr& expression, const Element& input, const EvaluateOptions& options) {
  const ParallelScope threads(true);
  const DefaultFloatMode mode;
  if (std::optional<Element> result = try_directly(expression.node())) return std::move(*result);
  const Program program(expression);
  std::vector<uint64_t> seeds;
  for (const Seed& seed : program.seeds()) {
    const uint64_t stand_in =
        options.seed ? scramble(~seeds.size()) : Seed::given_or_drawn({}).value;
    seeds.push_back(seed.was_drawn ? stand_in : seed.value);
  }
  const std::array<int64_t, 1> position = {0};
  Effects effects(nullptr);
  const Columns result =
      program.run(input.map([](const Value& value) { return Column::repeated(settle(value), 1); }),
                  1, effects, {seeds, static_cast<uint64_t>(options.seed.value_or(0)), position});
  effects.commit();
  return result.map([](const Column& column) { return column.row(0); });
}

Expr compose(const Expr& expression, const Expr& input) {
  std::vector<Expr> composed;
  for (const Step& step : steps_of(expression)) {
    std::vector<Expr> args;
    for (const size_t arg : step.args) args.push_back(composed[arg]);
    if (args.empty()) {
      composed.push_back(step.node().form == Form::input ? input : *step.expression);
    } else {
      composed.push_back(step.expression->with_args(std::move(args)));
    }
  }
  return composed.back();
}

DependentInputs dependent_inputs(const Expr& expression) {
  bool whole = expression.node().form == Form::input;
  std::set<std::string> fields;
  std::set<int64_t> items;
  for (const Step& step : steps_of(expression)) {
    const ExprNode& node = step.node();
    for (const Expr& arg : node.args) {
      if (arg.node().form != Form::input) continue;
      if (node.form == Form::field) fields.insert(node.key);
      if (node.form == Form::item) items.insert(node.position);
      whole |= node.form != Form::field && node.form != Form::item;
    }
  }
  return {whole, {fields.begin(), fields.end()}, {items.begin(), items.end()}};
}

}  // namespace feedmill
