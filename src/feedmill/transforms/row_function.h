#pragma once

#include "feedmill/transforms/map.h"

namespace feedmill {

/// A predicate, key or length: an expression, or a callable of the element.
class RowFunction {
 public:
  RowFunction(Expr expression) : expression_(std::move(expression)) {}

  /// The callable gives a number or an Element.
  template <std::invocable<const Element&> Callable>
  RowFunction(Callable callable, CallOptions options = {}) : options_(std::move(options)) {
    if constexpr (NumberFunction<Callable>) {
      function_ = element_function_of(std::move(callable));
    } else {
      function_ = std::move(callable);
    }
  }

  /// The helper of the operator `name` whose elements are tuples of an element and its result.
  Dataset beside(const std::string& name, const Dataset& input) const;
  /// The same function of the second item of such a tuple.
  RowFunction of_second() const;

 private:
  std::optional<Expr> expression_;
  ElementFunction function_;
  CallOptions options_;
};

// These take the spec of such a tuple, and give the element's. They throw unless the result is a
// scalar bool, or a scalar integer. `name` is the function's.
ElementSpec checked_verdict(const ElementSpec& pair);
ElementSpec checked_number(const ElementSpec& pair, std::string_view name);

/// Such tuples as they are; throws unless the results are scalar bools.
Block with_checked_verdicts(const Block& pairs, int64_t position);
/// The results in columns of such tuples, checked, as int64 with one for each row.
Array numbers_in(const Columns& pairs, std::string_view name);

}  // namespace feedmill
