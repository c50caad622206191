#pragma once

#include "feedmill/ops/effects.h"
#include "feedmill/ops/expr.h"

namespace feedmill {

/// A node of an expression, in the order of evaluation. It lives as long as the expression.
struct Step {
  const Expr* expression;
  std::vector<size_t> args = {};  ///< Earlier steps.
  int uses = 0;
  /// For an op that can leave fields of its result out, if only these are read.
  std::optional<std::set<std::string>> wanted = {};

  const ExprNode& node() const { return expression->node(); }
};

/// A node that is used twice is one step, and so are all inputs. The last step is the whole.
std::vector<Step> steps_of(const Expr& expression);

/// What decides the draws of a program's random ops.
struct Draws {
  std::span<const uint64_t> seeds;  ///< In place of Program::seeds.
  uint64_t epoch;
  Dims positions;  ///< Of each row.
};

/// An expression that is ready to run.
class Program {
 public:
  /// With `skips_fields`, ops leave out the fields that nothing reads.
  explicit Program(Expr expression, bool skips_fields = false);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  /// The result's spec, or nothing if only the data can tell. Throws on any mistake it can see.
  std::optional<ElementSpec> infer(const ElementSpec& input) const;
  /// Requires at least one row.
  Columns run(Columns input, int64_t rows, Effects& effects, const Draws& draws) const;

  /// Text that is equal, in any process, for equal expressions.
  std::string describe() const;
  /// Which fields the ops are left with; empty if they skip none.
  std::string describe_skipping() const;
  bool reads_files() const;
  std::vector<StoreUse> store_uses() const;
  /// One for each random op.
  std::vector<Seed> seeds() const;
  std::vector<const ExprNode*> random_nodes() const;

 private:
  Expr expression_;
  std::vector<Step> steps_;
};

}  // namespace feedmill
