#include "feedmill/transforms/rebatch.h"

#include "feedmill/ops/checks.h"
#include "feedmill/transforms/batch.h"
#include "feedmill/transforms/collect.h"
#include "feedmill/transforms/grouping.h"
#include "feedmill/transforms/unbatch.h"

namespace feedmill {
namespace {

/// Its field is the turn of the batch that is being filled.
class Cycler : public Collector {
 public:
  Cycler(Dims fields, std::vector<int64_t> sizes, bool drops_short)
      : sizes_(std::move(sizes)),
        drops_short_(drops_short),
        turn_(fields.empty() ? 0 : fields[0] % std::ssize(sizes_)) {}

  void accept(const Row& row, std::vector<Group>& emitted) override {
    batch_.add(row);
    if (batch_.rows < sizes_[turn_]) return;
    emitted.push_back(std::exchange(batch_, {}));
    turn_ = (turn_ + 1) % std::ssize(sizes_);
  }

  void finish(std::vector<Group>& emitted) override {
    if (batch_.rows > 0 && (!drops_short_ || batch_.error)) emitted.push_back(std::move(batch_));
  }

  int64_t oldest() const override { return batch_.rows > 0 ? batch_.first : kNoLimit; }
  std::vector<int64_t> fields() const override { return {turn_}; }

 private:
  std::vector<int64_t> sizes_;
  bool drops_short_;
  int64_t turn_;
  Group batch_;
};

Columns stack_groups(std::span<const Group> groups) {
  const Joined joined(groups);
  return batched(joined.rows.columns, joined.groups);
}

}  // namespace

Transform rebatch(const std::vector<int64_t>& batch_sizes, bool drop_remainder) {
  if (batch_sizes.empty()) throw argument_error("rebatch: there is no batch size");
  for (const int64_t size : batch_sizes)
    with_context("rebatch", [&] { expect_at_least(size, 1, "batch_size"); });
  return [=](const Dataset& input) {
    if (batch_sizes.size() == 1) return input | unbatch() | batch(batch_sizes[0], {drop_remainder});
    return Dataset({
        .name = "rebatch",
        .arguments = fmt::format("{} {}", to_string(batch_sizes), drop_remainder),
        .inputs = {input | unbatch()},
        .spec = [](const ElementSpec& spec) { return batched_spec(spec, kUnknown); },
        .open = opener_of({.start =
                               [=](Dims fields, int64_t) {
                                 return std::make_unique<Cycler>(fields, batch_sizes,
                                                                 drop_remainder);
                               },
                           .combine = stack_groups}),
        .batch_size = kUnknown,
    });
  };
}

}  // namespace feedmill
