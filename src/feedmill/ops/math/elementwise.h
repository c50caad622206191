#pragma once

#include "feedmill/ops/expr.h"

// Element-wise functions with TensorFlow's names and results. Dense operands broadcast as in NumPy.
// On sparse and ragged operands they act on the stored values.

namespace feedmill {
namespace math {

inline constexpr Function<1> negative{"math.negative"}, abs{"math.abs"},
    logical_not{"math.logical_not"}, floor{"math.floor"}, ceil{"math.ceil"}, sqrt{"math.sqrt"},
    exp{"math.exp"}, log{"math.log"}, log1p{"math.log1p"};

inline constexpr Function<2> add{"math.add"}, subtract{"math.subtract"}, multiply{"math.multiply"},
    divide{"math.divide"}, floordiv{"math.floordiv"}, floormod{"math.floormod"}, pow{"math.pow"},
    minimum{"math.minimum"}, maximum{"math.maximum"}, logical_and{"math.logical_and"},
    logical_or{"math.logical_or"}, equal{"math.equal"}, not_equal{"math.not_equal"},
    less{"math.less"}, less_equal{"math.less_equal"}, greater{"math.greater"},
    greater_equal{"math.greater_equal"};

}  // namespace math

template <class A, class B>
concept EitherIsExpr = std::same_as<A, Expr> || std::same_as<B, Expr>;

#define FEEDMILL_OPERATOR(symbol, function)      \
  template <class A, class B>                    \
    requires EitherIsExpr<A, B>                  \
  Expr operator symbol(const A& a, const B& b) { \
    return math::function(a, b);                 \
  }

FEEDMILL_OPERATOR(+, add)
FEEDMILL_OPERATOR(-, subtract)
FEEDMILL_OPERATOR(*, multiply)
FEEDMILL_OPERATOR(/, divide)
FEEDMILL_OPERATOR(%, floormod)
FEEDMILL_OPERATOR(&&, logical_and)
FEEDMILL_OPERATOR(||, logical_or)
FEEDMILL_OPERATOR(==, equal)
FEEDMILL_OPERATOR(!=, not_equal)
FEEDMILL_OPERATOR(<, less)
FEEDMILL_OPERATOR(<=, less_equal)
FEEDMILL_OPERATOR(>, greater)
FEEDMILL_OPERATOR(>=, greater_equal)
#undef FEEDMILL_OPERATOR

Expr operator-(const std::same_as<Expr> auto& x) { return math::negative(x); }
Expr operator!(const std::same_as<Expr> auto& x) { return math::logical_not(x); }

}  // namespace feedmill
