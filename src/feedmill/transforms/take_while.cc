#include "feedmill/transforms/take_while.h"

#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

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

}  // namespace

Transform take_while(const RowFunction& predicate) {
  return [=](const Dataset& input) {
    return Dataset({.name = "take_while",
                    .inputs = {predicate.beside("take_while", input)},
                    .spec = checked_verdict,
                    .reads_values = true,
                    .open =
                        [](const Pass& pass) {
                          return sieve_cursor(pass, good_rows_of_input(pass, with_checked_verdicts),
                                              std::make_unique<UntilFalse>());
                        },
                    .fuses = true,
                    .fields_read = same_fields});
  };
}

}  // namespace feedmill
