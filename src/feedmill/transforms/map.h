#pragma once

#include "feedmill/engine/dataset.h"
#include "feedmill/engine/user_code.h"
#include "feedmill/ops/expr.h"

namespace feedmill {

/// As `num_parallel_calls`: as many calls at once as there are threads.
inline constexpr int64_t autotune = -1;

using ElementFunction = std::function<Element(const Element&)>;

/// An ElementFunction that is quicker when it may write over its last result.
struct InPlaceFunction {
  std::function<void(const Element& argument, Element& result)> write;

  Element operator()(const Element& argument) const {
    Element result;
    write(argument, result);
    return result;
  }
};

template <class Callable>
concept NumberFunction = std::is_arithmetic_v<std::invoke_result_t<Callable, const Element&>>;

/// Its numbers are literals, which take the dtype of the first or of `output_signature`.
template <NumberFunction Callable>
InPlaceFunction element_function_of(Callable callable) {
  return {[callable = std::move(callable)](const Element& argument, Element& result) {
    auto number = callable(argument);
    const Array* last = result.is_none() ? nullptr : &result.leaves()[0].parts()[0].values();
    if (last != nullptr && last->dtype() == dtype_of<decltype(number)>() &&
        last->items().is_unique()) {
      *last->items().data<decltype(number)>() = number;
    } else {
      result = Value::literal(Tensor::scalar(number));
    }
  }};
}

struct CallOptions {
  /// With 1, calls come one at a time and in order. Results are in order in any case.
  int64_t num_parallel_calls = 1;
  /// Without it, the first result fixes the structure, the dtypes and the ranks.
  std::optional<ElementSpec> output_signature = {};
  /// Change it when the function's results change: states from other versions are refused.
  std::string version = {};
  CallScope scope = {};
  /// For `map`: the function gets batches of this size, and its results are unbatched.
  std::optional<int64_t> batch_size = {};
  /// For work that is sent elsewhere. It gets each block's elements at once, must not throw, and
  /// gives the function that is then called on each in turn.
  std::function<ElementFunction(std::span<const Element>)> start_block = {};
};

/// Replaces each element by the expression's result, computed on whole blocks and in parallel.
Transform map(Expr expression);
inline Transform map(const Nest<Expr>& expressions) { return map(Expr::nest(expressions)); }
inline Transform map(std::initializer_list<Nest<Expr>::Field> fields) {
  return map(Nest<Expr>(fields));
}

/// Replaces each element by the function's result. An exception takes the element's place.
Transform map(ElementFunction function, const CallOptions& options = {});
template <NumberFunction Callable>
Transform map(Callable callable, const CallOptions& options = {}) {
  return map(element_function_of(std::move(callable)), options);
}

}  // namespace feedmill
