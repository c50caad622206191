#include "feedmill/transforms/map.h"

#include "feedmill/transforms/call_stage.h"
#include "feedmill/transforms/expression_stage.h"

namespace feedmill {

Transform map(Expr expression) {
  return [expression = std::move(expression)](const Dataset& input) {
    return expression_stage("map", input, expression);
  };
}

Transform map(ElementFunction function, const CallOptions& options) {
  return [=, function = std::move(function)](const Dataset& input) {
    return call_stage("map", input, function, options, Keep::result);
  };
}

}  // namespace feedmill
