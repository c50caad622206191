#pragma once

#include "feedmill/ops/effects.h"
#include "feedmill/ops/expr.h"

namespace feedmill {

/// An expression in the order of evaluation. A node that is used twice runs once.
class Program {
 public:
  explicit Program(Expr expression);

  /// The result's spec, or nothing if only the data can tell. Throws on any mistake it can see.
  std::optional<ElementSpec> infer(const ElementSpec& input) const;
  /// Requires at least one row.
  Columns run(Columns input, int64_t rows, Effects& effects) const;

  /// Text that is equal, in any process, for equal expressions.
  std::string describe() const;
  std::vector<StoreUse> store_uses() const;

 private:
  struct Step {
    const ExprNode* node;
    std::vector<size_t> args;  // Earlier steps.
    int uses = 0;
  };

  template <class Domain>
  friend class Walk;

  Expr expression_;
  std::vector<Step> steps_;
};

}  // namespace feedmill
