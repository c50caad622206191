#include "feedmill/transforms/random_map.h"

#include "feedmill/ops/function.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/transforms/call_stage.h"

namespace feedmill {

Transform random_map(ElementFunction function, std::optional<int64_t> seed,
                     const CallOptions& options) {
  return [=, function = std::move(function)](const Dataset& input) {
    const std::array<Argument, 5> arguments = {Shape(), 0, kNoLimit, DType::int64,
                                               seed ? Argument(*seed) : Argument()};
    const Dataset pairs = expression_stage(
        "random_map", input, call_op("random.uniform", arguments, {}), Keep::input_and_result);
    return call_stage("random_map", pairs, function, options, Keep::result);
  };
}

}  // namespace feedmill
