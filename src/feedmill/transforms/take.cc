#include "feedmill/transforms/take.h"

#include "feedmill/engine/node.h"
#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

int64_t taken_cardinality(int64_t elements, int64_t count) {
  if (count == 0) return 0;
  if (count == -1 || elements == kUnknownCardinality) return elements;
  return elements == kInfiniteCardinality ? count : std::min(elements, count);
}

}  // namespace

Transform take(int64_t count) {
  with_context("take", [&] { expect_at_least(count, -1, "count"); });
  return [=](const Dataset& input) {
    return Dataset({
        .name = "take",
        .arguments = std::to_string(count),
        .inputs = {input},
        .cardinality = input.count().then(
            [=](int64_t elements) { return taken_cardinality(elements, count); }),
        .indexable = input.may_be_indexable(),
        .open =
            [=](Pass pass) {
              // A selection names only elements that this dataset has.
              if (count >= 0 && !pass.selection) pass.end = std::min(pass.end, count);
              return input.open(std::move(pass));
            },
        .fuses = true,
        .passes_share = true,
        .fields_read = same_fields,
    });
  };
}

}  // namespace feedmill
