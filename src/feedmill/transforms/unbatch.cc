#include "feedmill/transforms/unbatch.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/array/stack.h"

namespace feedmill {
namespace {

int64_t count_slices(const std::optional<ElementSpec>& spec, int64_t count) {
  if (count == 0 || count == kUnknownCardinality || !spec)
    return count == 0 ? 0 : kUnknownCardinality;
  for (const Spec& leaf : spec->leaves()) {
    if (!leaf.shape || leaf.rank() == 0 || (*leaf.shape)[0] == kUnknown) continue;
    const int64_t slices = (*leaf.shape)[0];
    if (count == kInfiniteCardinality) return slices > 0 ? count : kUnknownCardinality;
    const int64_t total = saturating_multiply(count, slices);
    return total == kNoLimit ? kUnknownCardinality : total;
  }
  return kUnknownCardinality;
}

CursorPtr open_slices(const Pass& pass, const Dataset& input) {
  return reshaping_cursor(
      pass, input.open(pass.restarted_input()),
      on_good_rows(pass, [](const Block& good, int64_t) { return unstack_block(good); }));
}

}  // namespace

Transform unbatch() {
  return [](const Dataset& input) {
    const auto slices = std::bind_front(count_slices, input.node().static_spec);
    return Dataset({
        .name = "unbatch",
        .inputs = {input},
        .spec = [](const ElementSpec& spec) { return unstacked_spec(spec); },
        .cardinality = input.count().then(slices),
        .reads_values = slices(input.count().at_hand()) == kUnknownCardinality,
        .open = [=](const Pass& pass) { return open_slices(pass, input); },
        .regroups = true,
    });
  };
}

}  // namespace feedmill
