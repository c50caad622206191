#include "feedmill/transforms/filter.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/transforms/call_stage.h"
#include "feedmill/transforms/expression_stage.h"

namespace feedmill {
namespace {

void check_verdict(const ElementSpec& verdict) {
  if (!verdict.structure().is_leaf() ||
      !verdict.leaf().is_compatible_with(Spec::dense(DType::boolean, {}))) {
    throw type_error("the predicate must give a scalar bool, not {}", to_string(verdict));
  }
}

Block keep_approved(const Block& pairs, int64_t /*position*/) {
  const Columns verdict = pairs.columns.child(1);
  check_verdict(verdict.map([](const Column& column) { return column.spec(); }));
  const Array approved = verdict.leaf().stored().unrepeated().values;
  return select_rows(pairs.with_columns(pairs.columns.child(0)),
                     [&](int64_t row) { return approved.data<bool>()[row]; });
}

/// From tuples of an element and its verdict to the elements that are approved.
Dataset approved(const Dataset& pairs) {
  return Dataset({
      .name = "filter",
      .inputs = {pairs},
      .spec =
          [](const ElementSpec& pair) {
            check_verdict(pair.child(1));
            return pair.child(0);
          },
      .reads_values = true,
      .open =
          [=](const Pass& pass) {
            return reshaping_cursor(pass, pairs.open(pass.restarted_input()),
                                    [=](const Block& block, int64_t position) {
                                      return apply_to_good_rows(pass, block, position, 1,
                                                                keep_approved);
                                    });
          },
  });
}

}  // namespace

Transform filter(const Expr& predicate) {
  const Expr pair = Expr::nest(Nest<Expr>::tuple({element(), predicate}));
  return [=](const Dataset& input) { return approved(expression_stage("filter", input, pair)); };
}

Transform filter(std::function<bool(const Element&)> predicate, CallOptions options) {
  options.output_signature = Spec::dense(DType::boolean, {});
  const ElementFunction verdict = [predicate = std::move(predicate), yes = Tensor::scalar(true),
                                   no = Tensor::scalar(false)](const Element& element) {
    return predicate(element) ? yes : no;
  };
  return [=](const Dataset& input) {
    return approved(call_stage("filter", input, verdict, options, Keep::input_and_result));
  };
}

}  // namespace feedmill
