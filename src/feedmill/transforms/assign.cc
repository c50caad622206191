#include "feedmill/transforms/assign.h"

#include "feedmill/transforms/call_stage.h"
#include "feedmill/transforms/expression_stage.h"

namespace feedmill {

Transform assign(std::string field, const Expr& expression) {
  return [=, field = std::move(field)](const Dataset& input) {
    return expression_stage("assign", input, element().with(field, expression));
  };
}

Transform assign(std::string field, ElementFunction function, const CallOptions& options) {
  return [=, field = std::move(field), function = std::move(function)](const Dataset& input) {
    // The mistake of assigning to what is no dict can be known without the function's result.
    expression_stage("assign", input, element().with(field, 0));
    const Dataset pairs = call_stage("assign", input, function, options, Keep::input_and_result);
    return expression_stage("assign", pairs, element()[0].with(field, element()[1]));
  };
}

}  // namespace feedmill
