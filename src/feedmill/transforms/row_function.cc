#include "feedmill/transforms/row_function.h"

#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/literal.h"
#include "feedmill/transforms/call_stage.h"

namespace feedmill {

Dataset RowFunction::beside(const std::string& name, const Dataset& input) const {
  return expression_ ? expression_stage(name, input, *expression_, Keep::input_and_result)
                     : call_stage(name, input, function_, options_, Keep::input_and_result);
}

RowFunction RowFunction::of_second() const {
  if (expression_) return compose(*expression_, element()[1]);
  return {[function = function_](const Element& pair) { return function(pair[1]); }, options_};
}

ElementSpec checked_verdict(const ElementSpec& pair) {
  const ElementSpec verdict = pair.child(1);
  if (!verdict.structure().is_leaf() ||
      !verdict.leaf().is_compatible_with(Spec::dense(DType::boolean, {}))) {
    throw type_error("the predicate must give a scalar bool, not {}", to_string(verdict));
  }
  return pair.child(0);
}

ElementSpec checked_number(const ElementSpec& pair, std::string_view name) {
  const ElementSpec number = pair.child(1);
  if (!number.structure().is_leaf() || !is_integer(number.leaf().dtype) ||
      !number.leaf().is_compatible_with(Spec::dense(number.leaf().dtype, {}))) {
    throw type_error("{} must give a scalar integer, not {}", name, to_string(number));
  }
  return pair.child(0);
}

Block with_checked_verdicts(const Block& pairs, int64_t /*position*/) {
  checked_verdict(spec_of(pairs.columns));
  return pairs;
}

Array numbers_in(const Columns& pairs, std::string_view name) {
  checked_number(spec_of(pairs), name);
  return as_int64(pairs.child(1).leaf().stored().unrepeated().values);
}

}  // namespace feedmill
