#pragma once

#include "feedmill/ops/function.h"

// C++'s operators as the element-wise ops of `math`. `/` is true division, and `%` has the sign of
// its right side, as in Python.
namespace feedmill {

#define FEEDMILL_OPERATOR(symbol, op)                       \
  template <class A, class B>                               \
    requires std::same_as<A, Expr> || std::same_as<B, Expr> \
  Expr operator symbol(const A& a, const B& b) {            \
    return Function<2>{op}(a, b);                           \
  }

FEEDMILL_OPERATOR(+, "math.add")
FEEDMILL_OPERATOR(-, "math.subtract")
FEEDMILL_OPERATOR(*, "math.multiply")
FEEDMILL_OPERATOR(/, "math.divide")
FEEDMILL_OPERATOR(%, "math.floormod")
FEEDMILL_OPERATOR(&&, "math.logical_and")
FEEDMILL_OPERATOR(||, "math.logical_or")
FEEDMILL_OPERATOR(==, "math.equal")
FEEDMILL_OPERATOR(!=, "math.not_equal")
FEEDMILL_OPERATOR(<, "math.less")
FEEDMILL_OPERATOR(<=, "math.less_equal")
FEEDMILL_OPERATOR(>, "math.greater")
FEEDMILL_OPERATOR(>=, "math.greater_equal")
#undef FEEDMILL_OPERATOR

Expr operator-(const std::same_as<Expr> auto& x) { return Function<1>{"math.negative"}(x); }
Expr operator!(const std::same_as<Expr> auto& x) { return Function<1>{"math.logical_not"}(x); }

}  // namespace feedmill
