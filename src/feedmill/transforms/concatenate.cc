#include "feedmill/transforms/concatenate.h"

#include "feedmill/engine/weave.h"

namespace feedmill {
namespace {

class InTurnCursor : public WeavingCursor {
 public:
  explicit InTurnCursor(const Pass& pass)
      : WeavingCursor(pass, pass.from.restart_position()),
        which_(pass.from.words(1)[0]),
        start_(pass.from.input()) {}

 private:
  std::optional<NoValue> step(Weave& weave, int64_t room, int64_t /*chunk_rows*/) override {
    const std::vector<Dataset>& inputs = pass().node->op.inputs;
    if (which_ >= std::ssize(inputs)) return NoValue::end;
    if (!feed_) {
      const int64_t wanted =
          std::min(pass().end - position() - weave.rows(), kNoLimit - start_.position);
      feed_.emplace(
          inputs[which_].open({pass().run, pass().epoch, start_, start_.position + wanted}),
          start_);
    }
    Poll<int64_t> rows = feed_->available(room);
    if (rows.is_pending()) return NoValue::pending;
    if (rows) {
      weave.add(*feed_, std::min(*rows, room));
    } else {
      feed_.reset();
      start_ = {};
      ++which_;
    }
    return std::nullopt;
  }

  Anchor state() const override { return {0, {which_}, {feed_ ? feed_->checkpoint() : start_}}; }

  int64_t which_;
  Checkpoint start_;
  std::optional<Feed> feed_;
};

/// Reads a selection a stretch at a time, and asks each input for its indices in that stretch.
class SelectingCursor : public WeavingCursor {
 public:
  explicit SelectingCursor(const Pass& pass)
      : WeavingCursor(pass),
        boundary_(pass.node->op.inputs[0].count().find_out()),
        next_(pass.from.position) {}

 private:
  void start_stretch() {
    constexpr int64_t kStretch = 1 << 16;
    const std::vector<Dataset>& inputs = pass().node->op.inputs;

    std::array<std::vector<int64_t>, 2> own;
    sides_.clear();
    for (const int64_t index : pass().written_positions(next_, std::min(kStretch, end() - next_))) {
      const uint8_t side = sides_.emplace_back(index < boundary_ ? 0 : 1);
      own[side].push_back(index - side * boundary_);
    }
    first_ = next_;
    feeds_.clear();
    for (size_t side = 0; side < own.size(); ++side) {
      const int64_t size = std::ssize(own[side]);
      const auto to_indices = [indices = std::move(own[side])](std::span<int64_t> positions) {
        for (int64_t& position : positions) position = indices[position];
      };
      feeds_.emplace_back(
          inputs[side].open(Pass{pass().run, pass().epoch}.selecting({size, to_indices})),
          Checkpoint());
    }
  }

  std::optional<NoValue> step(Weave& weave, int64_t room, int64_t /*chunk_rows*/) override {
    if (next_ >= end()) return NoValue::end;
    if (feeds_.empty() || next_ - first_ == std::ssize(sides_)) start_stretch();
    const auto coming = std::span(sides_).subspan(next_ - first_);
    Feed& feed = feeds_[coming[0]];
    // A chunk of just the rows that this one needs is shared with no other.
    const auto within = coming.first(std::min(room, std::ssize(coming)));
    const Poll<int64_t> rows =
        feed.available(feed.has_rows() ? 1 : std::ranges::count(within, coming[0]));
    if (!rows) return rows.reason();
    weave.add(feed, 1);
    ++next_;
    return std::nullopt;
  }

  Anchor state() const override { return {}; }
  int64_t end() const { return std::min(pass().selection->size, pass().end); }

  int64_t boundary_;
  int64_t next_;
  int64_t first_ = 0;
  std::vector<uint8_t> sides_;
  std::vector<Feed> feeds_;
};

/// Where both inputs are indexable, any position is its own anchor.
Pass anchored(Pass pass) {
  const int64_t total = pass.node->op.cardinality.at_hand();
  if (!pass.node->op.indexable || total < 0) return pass;
  const int64_t position = std::min(pass.from.position, total);
  const int64_t boundary = pass.node->op.inputs[0].count().at_hand();
  const int64_t which = position < boundary ? 0 : 1;
  pass.from.anchor =
      std::make_shared<Anchor>(Anchor{position, {which}, {{position - which * boundary}}});
  return pass;
}

int64_t total_of(std::span<const int64_t> counts) {
  const int64_t a = counts[0];
  const int64_t b = counts[1];
  if (a == kInfiniteCardinality || b == kInfiniteCardinality) return kInfiniteCardinality;
  return a < 0 || b < 0 || a > kNoLimit - b ? kUnknownCardinality : a + b;
}

}  // namespace

Transform concatenate(const Dataset& other) {
  return [=](const Dataset& input) {
    Operator op{
        .name = "concatenate",
        .cardinality = Count::of({input.count(), other.count()}, total_of),
        .indexable = input.may_be_indexable() && other.may_be_indexable(),
        .open = [](const Pass& pass) -> CursorPtr {
          if (pass.selection) return std::make_unique<SelectingCursor>(pass);
          return std::make_unique<InTurnCursor>(anchored(pass));
        },
        .fuses = true,
    };
    set_alternative_inputs(op, {input, other});
    return Dataset(std::move(op));
  };
}

}  // namespace feedmill
