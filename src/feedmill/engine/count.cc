#include "feedmill/engine/count.h"

namespace feedmill {

Count Count::deferred(Counter counter) {
  Count count;
  count.counter_ = std::move(counter);
  return count;
}

Count Count::of(std::vector<Count> counts,
                std::function<int64_t(std::span<const int64_t>)> formula) {
  std::vector<int64_t> known;
  bool any_deferred = false;
  for (const Count& count : counts) {
    known.push_back(count.at_hand_);
    any_deferred |= count.counter_ != nullptr;
  }
  const int64_t result = formula(known);
  if (result != kUnknownCardinality || !any_deferred) return result;
  const auto inputs = std::make_shared<const std::vector<Count>>(std::move(counts));
  return deferred([inputs, formula = std::move(formula)](const Question& question) {
    std::vector<int64_t> answers;
    for (const Count& count : *inputs) answers.push_back(count.answer(question));
    return formula(answers);
  });
}

Count Count::then(std::function<int64_t(int64_t)> formula) const {
  return of({*this}, [formula = std::move(formula)](std::span<const int64_t> counts) {
    return formula(counts[0]);
  });
}

int64_t Count::find_out(bool is_strict) const {
  constexpr int64_t kMany = int64_t{1} << 50;
  constexpr int64_t kWorthAnIndex = 1 << 18;
  const bool is_bounded = answer({0, kMany}) == answer({0, 2 * kMany});
  for (int64_t enough = 4; is_bounded && enough <= kWorthAnIndex; enough *= 4) {
    const int64_t least = answer({enough, 0});
    if (least == answer({enough, kMany})) return least;
  }
  return answer({.is_strict = is_strict});
}

}  // namespace feedmill
