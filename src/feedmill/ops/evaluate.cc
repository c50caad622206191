#include "feedmill/ops/evaluate.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <set>

#include "feedmill/ops/effects.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"
#include "feedmill/runtime/float_mode.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

using Form = ExprNode::Form;

/// Whether it is an op on constants that can run without making columns of them.
bool is_direct_call(const ExprNode& node) {
  const auto is_constant = [](const Expr& arg) { return arg.node().form == Form::constant; };
  return node.form == Form::apply && node.op->definition().on_values &&
         std::ranges::all_of(node.args, is_constant);
}

Element call_directly(const ExprNode& node) {
  const Op& op = *node.op;
  return with_context(op.name(), [&] {
    LiteralDTypes dtypes(op);
    for (size_t i = 0; i < node.args.size(); ++i) {
      if (!node.args[i].is_none()) dtypes.meet(i, node.args[i].node().constant.leaf());
    }
    boost::container::small_vector<Value, 4> args;
    for (size_t i = 0; i < node.args.size(); ++i) {
      if (node.args[i].is_none()) continue;
      const Value& value = node.args[i].node().constant.leaf();
      value.is_literal() ? args.push_back(dtypes.settle(i, value)) : args.push_back(value);
    }
    const Values values(args.data(), args.size());
    op.definition().rule(op, specs_of(values));
    return op.definition().on_values(op, values);
  });
}

}  // namespace

Element evaluate(const Expr& expression, const Element& input, const EvaluateOptions& options) {
  const ParallelScope threads(true);
  const DefaultFloatMode mode;
  if (is_direct_call(expression.node())) return call_directly(expression.node());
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
