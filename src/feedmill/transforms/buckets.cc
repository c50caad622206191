#include "feedmill/transforms/buckets.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>

#include "feedmill/ops/checks.h"

namespace feedmill {
namespace {

/// Its fields are the gaps between the first positions of the open groups.
class Buckets : public Collector {
 public:
  Buckets(Dims fields, int64_t frontier, int64_t max_wait, bool drops_short)
      : frontier_(frontier), max_wait_(max_wait), drops_short_(drops_short) {
    for (const int64_t gap : fields)
      saved_firsts_.push_back(checked_add(gap, saved_firsts_.empty() ? 0 : saved_firsts_.back()));
  }

  void accept(const Row& row, std::vector<Group>& emitted) override {
    while (!by_age_.empty() && row.position - by_age_.begin()->first >= max_wait_)
      close(by_age_.begin()->second, !drops_short_, emitted);
    if (row.numbers == nullptr) return emitted.push_back(Group::of(row));
    auto found = by_key_.find(row.numbers[0]);
    if (found == by_key_.end()) {
      // Before the frontier, the rows that no open group holds have been emitted.
      if (row.position < frontier_ && !std::ranges::binary_search(saved_firsts_, row.position))
        return;
      Open& fresh = by_age_[row.position];
      fresh.group.tag = row.numbers[0];
      fresh.size = row.numbers[1];
      found = by_key_.emplace(fresh.group.tag, &fresh).first;
    }
    Open& open = *found->second;
    open.group.add(row);
    if (open.group.rows >= open.size) close(open, true, emitted);
  }

  void finish(std::vector<Group>& emitted) override {
    if (drops_short_) return;
    for (auto& [first, open] : by_age_) emitted.push_back(std::move(open.group));
    std::ranges::sort(emitted, {}, &Group::tag);
  }

  int64_t oldest() const override { return by_age_.empty() ? kNoLimit : by_age_.begin()->first; }

  std::vector<int64_t> fields() const override {
    std::vector<int64_t> gaps;
    for (int64_t previous = 0; const auto& [first, open] : by_age_)
      gaps.push_back(first - std::exchange(previous, first));
    return gaps;
  }

 private:
  struct Open {
    Group group;
    int64_t size;
  };

  void close(Open& open, bool emits, std::vector<Group>& emitted) {
    const int64_t first = open.group.first;
    by_key_.erase(open.group.tag);
    if (emits) emitted.push_back(std::move(open.group));
    by_age_.erase(first);
  }

  int64_t frontier_;
  int64_t max_wait_;
  bool drops_short_;
  std::vector<int64_t> saved_firsts_;
  std::map<int64_t, Open> by_age_;
  boost::unordered_flat_map<int64_t, Open*> by_key_;
};

}  // namespace

Collecting by_key(int64_t max_wait, bool drops_short) {
  expect_at_least(max_wait, 1, "max_wait");
  return {.separates_keys = true,
          .start =
              [=](Dims fields, int64_t frontier) {
                return std::make_unique<Buckets>(fields, frontier, max_wait, drops_short);
              },
          .combine = {}};
}

}  // namespace feedmill
