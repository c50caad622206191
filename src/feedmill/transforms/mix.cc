#include "feedmill/transforms/mix.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/feed.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/random/hash.h"

namespace feedmill {
namespace {

/// The datasets' rows may differ in size, so each has a pacer of its own.
WindowOptions own_options(const Pass& pass) {
  WindowOptions options = pass.window_options();
  options.pacer = nullptr;
  return options;
}

/// Its anchor has the number of choices that were made, and then 1 for each dataset that has ended.
class MixingCursor : public WeavingCursor {
 public:
  MixingCursor(const Pass& pass, size_t count, bool stops)
      : WeavingCursor(pass, pass.from.restart_position()),
        words_(pass.from.words(1 + count)),
        stops_(stops) {
    const std::vector<Dataset>& inputs = pass.node->op.inputs;
    for (size_t i = 0; i < count; ++i) {
      const Pass own{pass.run, pass.epoch, pass.from.input(i, inputs.size()),
                     kNoLimit, {},         pass.node};
      feeds_.emplace_back(
          has_ended(i) ? nullptr : read_ahead_cursor(own, inputs[i].open(own), own_options(pass)),
          own.from);
      ended_ += has_ended(i) ? 1 : 0;
    }
  }

 protected:
  bool has_ended(size_t dataset) const { return words_[1 + dataset] != 0; }
  bool is_over() const { return ended_ >= (stops_ ? 1 : feeds_.size()); }
  size_t ended_count() const { return ended_; }
  int64_t& choices_made() { return words_[0]; }

  /// Makes the next choice, unless that dataset is pending.
  std::optional<NoValue> choose(size_t dataset, Weave& weave) {
    const Poll<int64_t> rows = feeds_[dataset].available(kNoLimit);
    if (rows.is_pending()) return NoValue::pending;
    if (rows) weave.add(feeds_[dataset], 1);
    if (!rows && std::exchange(words_[1 + dataset], 1) == 0) ++ended_;
    ++choices_made();
    return std::nullopt;
  }

  Anchor state() const override {
    Anchor anchor{0, words_};
    for (const Feed& feed : feeds_) anchor.inputs.push_back(feed.checkpoint());
    return anchor;
  }

 private:
  std::vector<int64_t> words_;
  bool stops_;
  size_t ended_ = 0;
  std::vector<Feed> feeds_;
};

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

void check_choices(const ElementSpec& spec) {
  expect_index_scalar(spec.leaf(), "each element of choice_dataset");
}

class ChoosingCursor : public MixingCursor {
 public:
  ChoosingCursor(const Pass& pass, size_t count, bool stops)
      : MixingCursor(pass, count, stops), start_(pass.from.input(count, count + 1)) {
    const Pass own{pass.run, pass.epoch, start_, kNoLimit, {}, pass.node};
    const auto widened = [=](const Block& block, int64_t position) {
      return apply_to_good_rows(own, block, position, 1, [&](const Block& good, int64_t) {
        check_choices(good.columns.map(std::mem_fn(&Column::spec)));
        const Array numbers = as_int64(good.columns.leaf().stored().unrepeated().values);
        for (const int64_t choice : integers_of(numbers)) {
          if (std::cmp_greater_equal(choice, count) || choice < 0)
            throw data_error("the choice {} is out of range for {} datasets", choice, count);
        }
        return good.with_columns(DenseColumn::scalars(numbers));
      });
    };
    choices_ =
        read_ahead_cursor(own, mapped_cursor(own, pass.node->op.inputs[count].open(own), widened),
                          pass.window_options());
  }

 private:
  std::optional<NoValue> step(Weave& weave, int64_t /*room*/, int64_t /*chunk_rows*/) override {
    if (is_over()) return NoValue::end;
    if (choices_made() == start_.position + block_.rows) {
      Poll<Chunk> chunk = choices_->next(kNoLimit);
      if (!chunk) return chunk.reason();
      start_ = chunk->start;
      block_ = chunk->make();
    }
    const int64_t row = choices_made() - start_.position;
    if (row < 0 || row >= block_.rows) throw misfit_state();
    if (block_.failures.empty() || !block_.error_at(row))
      return choose(block_.columns.leaf().stored().integer(block_.good_before(row)), weave);
    weave.add_failure(block_.error_at(row));
    ++choices_made();
    return std::nullopt;
  }

  Anchor state() const override {
    Anchor anchor = MixingCursor::state();
    anchor.inputs.push_back({anchor.fields[0], start_.anchor});
    return anchor;
  }

  CursorPtr choices_;
  Checkpoint start_;
  Block block_;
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

Dataset choose_from_datasets(const std::vector<Dataset>& datasets, const Dataset& choices,
                             bool stop_on_empty_dataset) {
  Operator op{
      .name = "choose_from_datasets",
      .arguments = fmt::format("{}", stop_on_empty_dataset),
      .reads_values = true,
      .open =
          [=, count = datasets.size()](const Pass& pass) {
            return std::make_unique<ChoosingCursor>(pass, count, stop_on_empty_dataset);
          },
  };
  if (const auto& spec = choices.node().static_spec; spec && has_known_ranks(*spec))
    with_context(op.name, [&] { check_choices(*spec); });
  set_alternative_inputs(op, datasets);
  op.inputs.push_back(choices);
  return Dataset(std::move(op));
}

}  // namespace feedmill
