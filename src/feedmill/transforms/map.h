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

}  // namespace feedmill
