#include "feedmill/transforms/filter.h"

#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

Block keep_approved(Block block, int64_t /*position*/) {
  const Array verdicts = take_second(block);
  const bool* next = verdicts.data<bool>();
  return share_of(std::move(block), [&](int64_t) { return *next++; });
}

}  // namespace

Transform filter(const RowFunction& predicate) {
  return [=](const Dataset& input) {
    return Dataset({.name = "filter",
                    .inputs = {predicate.beside("filter", input)},
                    .spec = checked_verdict,
                    .reads_values = true,
                    .open =
                        [](const Pass& pass) {
                          return reshaping_cursor(
                              pass, good_rows_of_input(pass, with_checked_verdicts), keep_approved);
                        },
                    .fuses = true,
                    .fields_read = same_fields});
  };
}

}  // namespace feedmill
