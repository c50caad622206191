#include "feedmill/transforms/rejection_resample.h"

#include <fmt/format.h>

#include <algorithm>

#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/random/hash.h"

namespace feedmill {
namespace {

/// Its fields count each class so far.
class Rejector : public Sieve {
 public:
  Rejector(const Pass& pass, std::vector<double> target, std::vector<double> initial)
      : random_(pass.seeds()[0], Purpose::resample, pass.epoch),
        target_(std::move(target)),
        initial_(std::move(initial)),
        counts_(pass.from.words(target_.size())) {
    find_neediest();
  }

  bool judge(Block& block, int64_t position, int64_t /*given*/,
             std::vector<int64_t>& kept) override {
    const Array classes = take_second(block);
    for_each_row(block, [&](int64_t row, int64_t place) {
      if (place < 0) return kept.push_back(row);
      const int64_t own = integers_of(classes)[place];
      ++counts_[own];
      if (initial_.empty() && own == neediest_) find_neediest();
      if (random_.fraction(position + row) * need(neediest_) < need(own)) kept.push_back(row);
    });
    return true;
  }

  Anchor state() const override { return {0, counts_}; }

 private:
  /// A class's target share over its share of the input, up to a common factor.
  double need(int64_t which) const {
    constexpr int64_t kPriorCount = 10;  // As in TensorFlow.
    const double share =
        initial_.empty() ? static_cast<double>(counts_[which] + kPriorCount) : initial_[which];
    return share > 0 ? target_[which] / share : 0;
  }

  void find_neediest() {
    for (int64_t which = 0; which < std::ssize(target_); ++which)
      neediest_ = need(which) > need(neediest_) ? which : neediest_;
  }

  RandomStream random_;
  std::vector<double> target_;
  std::vector<double> initial_;
  std::vector<int64_t> counts_;
  int64_t neediest_ = 0;
};

void check_shares(const std::vector<double>& shares, size_t classes, std::string_view name) {
  const auto is_valid = [](double share) { return share >= 0 && share < 1e300; };
  if (shares.size() != classes || !std::ranges::all_of(shares, is_valid) ||
      std::ranges::none_of(shares, [](double share) { return share > 0; })) {
    throw argument_error(
        "rejection_resample: {} must have a share of 0 or more for each class, and some above 0",
        name);
  }
}

}  // namespace

Transform rejection_resample(const RowFunction& class_func, const std::vector<double>& target_dist,
                             const ResampleOptions& options) {
  check_shares(target_dist, target_dist.size(), "target_dist");
  if (!options.initial_dist.empty())
    check_shares(options.initial_dist, target_dist.size(), "initial_dist");
  const auto beside_classes = [count = std::ssize(target_dist)](const Block& pairs,
                                                                int64_t /*position*/) {
    const Array classes = numbers_in(pairs.columns, "class_func");
    for (const int64_t own : integers_of(classes)) {
      if (own < 0 || own >= count)
        throw data_error("the class {} is out of range for {} classes", own, count);
    }
    return pairs.with_columns(
        Columns::tuple({Columns::tuple({pairs.columns.child(1), pairs.columns.child(0)}),
                        DenseColumn::scalars(classes)}));
  };
  return [=](const Dataset& input) {
    const Seed seed = Seed::given_or_drawn(options.seed);
    return Dataset({
        .name = "rejection_resample",
        .arguments = fmt::format("{} {} {}", fmt::join(target_dist, ","),
                                 fmt::join(options.initial_dist, ","), seed.describe()),
        .inputs = {class_func.beside("rejection_resample", input)},
        .spec =
            [](const ElementSpec& pair) {
              return ElementSpec::tuple({pair.child(1), checked_number(pair, "class_func")});
            },
        .seeds = {seed},
        .reshuffles = true,
        .reads_values = true,
        .open =
            [=](const Pass& pass) {
              return sieve_cursor(
                  pass, good_rows_of_input(pass, beside_classes),
                  std::make_unique<Rejector>(pass, target_dist, options.initial_dist));
            },
    });
  };
}

}  // namespace feedmill
