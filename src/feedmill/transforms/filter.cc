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
  return judged_by("filter", predicate, [](const Pass& pass, CursorPtr pairs) {
    return reshaping_cursor(pass, std::move(pairs), keep_approved);
  });
}

}  // namespace feedmill
