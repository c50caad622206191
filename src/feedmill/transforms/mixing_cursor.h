#pragma once

#include "feedmill/engine/stages.h"
#include "feedmill/engine/weave.h"

namespace feedmill {

/// Takes each element from one of `count` inputs. Its anchor has the number of choices that were
/// made, and then 1 for each dataset that has ended.
class MixingCursor : public WeavingCursor {
 public:
  MixingCursor(const Pass& pass, size_t count, bool stops)
      : WeavingCursor(pass, pass.from.restart_position()),
        words_(pass.from.words(1 + count)),
        stops_(stops) {
    const std::vector<Dataset>& inputs = pass.node->op.inputs;
    for (size_t i = 0; i < count; ++i) {
      const Pass own = pass.unbounded_from(pass.from.input(i, inputs.size()));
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
  /// The datasets' rows may differ in size, so each has a pacer of its own.
  static WindowOptions own_options(const Pass& pass) {
    WindowOptions options = pass.window_options();
    options.pacer = nullptr;
    return options;
  }

  std::vector<int64_t> words_;
  bool stops_;
  size_t ended_ = 0;
  std::vector<Feed> feeds_;
};

}  // namespace feedmill
