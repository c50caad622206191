#include "feedmill/transforms/sample_from_datasets.h"

#include <fmt/format.h>

#include <algorithm>

#include "feedmill/ops/random/hash.h"
#include "feedmill/transforms/mixing_cursor.h"

namespace feedmill {
namespace {

class SamplingCursor : public MixingCursor {
 public:
  SamplingCursor(const Pass& pass, const SampleOptions& options)
      : MixingCursor(pass, options.weights.size(), options.stop_on_empty_dataset),
        weights_(options.weights),
        random_(pass.seeds()[0], Purpose::sample,
                options.rerandomize_each_iteration ? pass.epoch : 0) {}

 private:
  std::optional<NoValue> step(Weave& weave, int64_t /*room*/, int64_t /*chunk_rows*/) override {
    if (is_over()) return NoValue::end;
    if (sums_.empty() || summed_without_ != ended_count()) {
      summed_without_ = ended_count();
      sums_.clear();
      for (size_t i = 0; i < weights_.size(); ++i)
        sums_.push_back((i > 0 ? sums_.back() : 0) + (has_ended(i) ? 0 : weights_[i]));
    }
    const double point = random_.fraction(choices_made()) * sums_.back();
    return choose(
        std::min<size_t>(std::ranges::upper_bound(sums_, point) - sums_.begin(), sums_.size() - 1),
        weave);
  }

  std::vector<double> weights_;
  RandomStream random_;
  std::vector<double> sums_;
  size_t summed_without_ = 0;
};

}  // namespace

Dataset sample_from_datasets(const std::vector<Dataset>& datasets, const SampleOptions& options) {
  const std::string name = "sample_from_datasets";
  if (!options.weights.empty() && options.weights.size() != datasets.size()) {
    throw argument_error("{}: there are {} weights for {} datasets", name, options.weights.size(),
                         datasets.size());
  }
  SampleOptions used = options;
  used.weights.clear();
  std::vector<Dataset> inputs;
  for (size_t i = 0; i < datasets.size(); ++i) {
    const double weight = options.weights.empty() ? 1 : options.weights[i];
    if (!(weight >= 0 && weight < 1e300))
      throw argument_error("{}: the weight {} is not 0 or more", name, weight);
    if (weight > 0) inputs.push_back(datasets[i]), used.weights.push_back(weight);
  }
  if (inputs.empty()) throw argument_error("{}: no dataset has any weight", name);
  const auto is_infinite = [](const Dataset& input) {
    return input.count().at_hand() == kInfiniteCardinality;
  };
  const bool never_ends = options.stop_on_empty_dataset ? std::ranges::all_of(inputs, is_infinite)
                                                        : std::ranges::any_of(inputs, is_infinite);
  const Seed seed = Seed::given_or_drawn(options.seed);
  Operator op{
      .name = name,
      .arguments = fmt::format("{} {} {} {}", fmt::join(used.weights, ","), seed.describe(),
                               options.stop_on_empty_dataset, options.rerandomize_each_iteration),
      .cardinality = never_ends ? kInfiniteCardinality : kUnknownCardinality,
      .seeds = {seed},
      .reshuffles = options.rerandomize_each_iteration,
      .open = [=](const Pass& pass) { return std::make_unique<SamplingCursor>(pass, used); },
  };
  set_alternative_inputs(op, std::move(inputs));
  return Dataset(std::move(op));
}

}  // namespace feedmill
