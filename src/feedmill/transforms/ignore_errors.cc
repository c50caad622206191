#include "feedmill/transforms/ignore_errors.h"

#include "feedmill/engine/sieve.h"
#include "feedmill/ops/checks.h"
#include "feedmill/runtime/host_fault.h"
#include "feedmill/runtime/meter.h"

namespace feedmill {
namespace {

constexpr int64_t kLongestStreak = 10'000;

struct Counts {
  int64_t skipped = 0;
  int64_t streak = 0;
};

std::string message_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& known) {
    return known.what();
  } catch (...) {
    return "an exception of an unknown type";
  }
}

class Skipper : public Sieve {
 public:
  Skipper(const Pass& pass, const IgnoreOptions& options, bool is_infinite)
      : meter_(pass.meter()),
        restored_at_(pass.from.position),
        options_(options),
        longest_streak_(is_infinite ? kLongestStreak : kNoLimit),
        counts_(pass.from.fields<Counts>()) {}

  bool judge(Block& block, int64_t /*position*/, int64_t given,
             std::vector<int64_t>& kept) override {
    // Skipping the host's faults would lose good elements, and other ones in each run.
    for_each_row(block, [&](int64_t row, int64_t place) {
      if (place >= 0 || counts_.skipped >= options_.max_errors.value_or(kNoLimit) ||
          counts_.streak >= longest_streak_ || is_hosts_fault(block.error_at(row))) {
        counts_.streak = 0;
        return kept.push_back(row);
      }
      ++counts_.skipped;
      ++counts_.streak;
      if (given + std::ssize(kept) >= restored_at_) report(block.error_at(row));
    });
    return true;
  }

  Anchor state() const override { return *make_anchor(0, counts_); }

 private:
  void report(const std::exception_ptr& error) const {
    if (options_.log_warning) fmt::print(stderr, "ignore_errors: {}\n", message_of(error));
    const std::lock_guard lock(meter_->mutex);
    if (meter_->skipped_errors++ == 0) meter_->first_skipped_error = message_of(error);
  }

  std::shared_ptr<Meter> meter_;
  int64_t restored_at_;
  IgnoreOptions options_;
  int64_t longest_streak_;
  Counts counts_;
};

}  // namespace

Transform ignore_errors(const IgnoreOptions& options) {
  with_context("ignore_errors",
               [&] { expect_at_least(options.max_errors.value_or(0), 0, "max_errors"); });
  return [=](const Dataset& input) {
    const bool is_infinite = input.node().any_of([](const Operator& op) {
      return op.cardinality.at_hand() == kInfiniteCardinality;
    }) && input.count().at_hand() < 0;
    return Dataset({
        .name = "ignore_errors",
        .arguments = std::to_string(options.max_errors.value_or(-1)),
        .inputs = {input},
        .reads_values = true,
        .open =
            [=](const Pass& pass) {
              return sieve_cursor(pass, input.open(pass.restarted_input()),
                                  std::make_unique<Skipper>(pass, options, is_infinite));
            },
        .skips_errors = true,
    });
  };
}

}  // namespace feedmill
