#include "feedmill/transforms/map.h"

#include "feedmill/transforms/batch.h"
#include "feedmill/transforms/call_stage.h"
#include "feedmill/transforms/expression_stage.h"
#include "feedmill/transforms/unbatch.h"

namespace feedmill {

Transform map(Expr expression) {
  return [expression = std::move(expression)](const Dataset& input) {
    return expression_stage("map", input, expression);
  };
}

Transform map(ElementFunction function, const CallOptions& options) {
  return [=, function = std::move(function)](const Dataset& input) {
    if (!options.batch_size) return call_stage("map", input, function, options, Keep::result);
    return call_stage("map", input | batch(*options.batch_size), function, options, Keep::result) |
           unbatch();
  };
}

}  // namespace feedmill
