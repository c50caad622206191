#pragma once

#include "feedmill/engine/cursor.h"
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

/// The operator `name`, which gives some of its input's elements. `open` gets the restarted input
/// as such tuples, whose results are known to be scalar bools.
Transform judged_by(std::string name, RowFunction predicate,
                    std::function<CursorPtr(const Pass& pass, CursorPtr pairs)> open);

/// From the spec of such a tuple to the element's. Throws unless the result is a scalar integer.
/// `name` is the function's.
ElementSpec checked_number(const ElementSpec& pair, std::string_view name);
/// The results in columns of such tuples, checked, as int64 with one for each row.
Array numbers_in(const Columns& pairs, std::string_view name);

}  // namespace feedmill
