#include "feedmill/transforms/take_while.h"

#include "feedmill/engine/sieve.h"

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
  return judged_by("take_while", predicate, [](const Pass& pass, CursorPtr pairs) {
    return sieve_cursor(pass, std::move(pairs), std::make_unique<UntilFalse>());
  });
}

}  // namespace feedmill
