#include "feedmill/transforms/filter.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

/// Rows whose verdict is no scalar bool fail.
Block with_checked_verdicts(const Pass& pass, const Block& pairs, int64_t position) {
  return apply_to_good_rows(pass, pairs, position, 1, [](const Block& good, int64_t) {
    checked_verdict(spec_of(good.columns));
    return good;
  });
}

Block keep_approved(Block block) {
  const Array verdicts = take_second(block);
  const bool* next = verdicts.data<bool>();
  return share_of(std::move(block), [&](int64_t) { return *next++; });
}

struct UntilFalse : Sieve {
  bool judge(Block& block, int64_t /*position*/, int64_t /*given*/,
             std::vector<int64_t>& kept) override {
    const Array verdicts = take_second(block);
    bool goes_on = true;
    for_each_row(block, [&](int64_t row, int64_t place) {
      goes_on = goes_on && (place < 0 || verdicts.data<bool>()[place]);
      if (goes_on) kept.push_back(row);
    });
    return goes_on;
  }
};

Dataset judged(const std::string& name, const Dataset& pairs,
               std::function<CursorPtr(const Pass&)> open) {
  return Dataset({.name = name,
                  .inputs = {pairs},
                  .spec = checked_verdict,
                  .reads_values = true,
                  .open = std::move(open),
                  .fuses = true,
                  .fields_read = same_fields});
}

}  // namespace

Transform filter(const RowFunction& predicate) {
  return [=](const Dataset& input) {
    const Dataset pairs = predicate.beside("filter", input);
    return judged("filter", pairs, [=](const Pass& pass) {
      return reshaping_cursor(pass, pairs.open(pass.restarted_input()),
                              [=](const Block& block, int64_t position) {
                                return keep_approved(with_checked_verdicts(pass, block, position));
                              });
    });
  };
}

Transform take_while(const RowFunction& predicate) {
  return [=](const Dataset& input) {
    const Dataset pairs = predicate.beside("take_while", input);
    return judged("take_while", pairs, [=](const Pass& pass) {
      return sieve_cursor(pass,
                          mapped_cursor(pass.restarted_input(), pairs.open(pass.restarted_input()),
                                        std::bind_front(with_checked_verdicts, pass)),
                          std::make_unique<UntilFalse>());
    });
  };
}

}  // namespace feedmill
