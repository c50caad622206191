#include "feedmill/transforms/row_function.h"

#include "feedmill/engine/stages.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/literal.h"
#include "feedmill/transforms/call_stage.h"

namespace feedmill {
namespace {

ElementSpec checked_verdict(const ElementSpec& pair) {
  const ElementSpec verdict = pair.child(1);
  if (!verdict.structure().is_leaf() ||
      !verdict.leaf().is_compatible_with(Spec::dense(DType::boolean, {}))) {
    throw type_error("the predicate must give a scalar bool, not {}", to_string(verdict));
  }
  return pair.child(0);
}

Block with_checked_verdicts(const Block& pairs, int64_t /*position*/) {
  checked_verdict(spec_of(pairs.columns));
  return pairs;
}

}  // namespace

Dataset RowFunction::beside(const std::string& name, const Dataset& input) const {
  return expression_ ? expression_stage(name, input, *expression_, Keep::input_and_result)
                     : call_stage(name, input, function_, options_, Keep::input_and_result);
}

RowFunction RowFunction::of_second() const {
  if (expression_) return compose(*expression_, element()[1]);
  return {[function = function_](const Element& pair) { return function(pair[1]); }, options_};
}

Transform judged_by(std::string name, RowFunction predicate,
                    std::function<CursorPtr(const Pass&, CursorPtr)> open) {
  return [name = std::move(name), predicate = std::move(predicate),
          open = std::move(open)](const Dataset& input) {
    return Dataset({.name = name,
                    .inputs = {predicate.beside(name, input)},
                    .spec = checked_verdict,
                    .reads_values = true,
                    .open =
                        [open](const Pass& pass) {
                          return open(pass, good_rows_of_input(pass, with_checked_verdicts));
                        },
                    .fuses = true,
                    .fields_read = same_fields});
  };
}

ElementSpec checked_number(const ElementSpec& pair, std::string_view name) {
  const ElementSpec number = pair.child(1);
  if (!number.structure().is_leaf() || !is_integer(number.leaf().dtype) ||
      !number.leaf().is_compatible_with(Spec::dense(number.leaf().dtype, {}))) {
    throw type_error("{} must give a scalar integer, not {}", name, to_string(number));
  }
  return pair.child(0);
}

Array numbers_in(const Columns& pairs, std::string_view name) {
  checked_number(spec_of(pairs), name);
  return as_int64(pairs.child(1).leaf().stored().unrepeated().values);
}

}  // namespace feedmill
