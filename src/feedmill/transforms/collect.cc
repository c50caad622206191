#include "feedmill/transforms/collect.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/sieve.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

struct MeasuringTask : BlockTask {
  MeasuringTask(Chunk chunk, const Collecting* collecting)
      : BlockTask(std::move(chunk)),
        has_numbers(collecting->measure),
        separates_keys(collecting->separates_keys) {}

  int64_t run() override {
    const int64_t bytes = BlockTask::run();
    if (has_numbers && block.good_rows() > 0) {
      numbers = take_second(block);
      width = numbers.size() / block.good_rows();
    }
    block.exclusive = false;  // A row may go into several groups.
    if (separates_keys) separate();
    if (places.empty()) pieces = {std::make_shared<const Block>(block)};
    return bytes;
  }

  /// Copies the rows of each key into a piece of their own.
  void separate() {
    boost::unordered_flat_map<int64_t, size_t> piece_of_key;
    std::vector<std::vector<Range>> members(1);  // The first is for rows that have failed.
    for_each_row(block, [&](int64_t row, int64_t place) {
      const size_t piece =
          place < 0 ? 0
                    : piece_of_key.emplace(integers_of(numbers)[place * width], members.size())
                          .first->second;
      if (piece == members.size()) members.emplace_back();
      places.emplace_back(piece, std::ssize(members[piece]));
      members[piece].push_back({0, row, 1});
    });
    if (members.size() == 2 && members[0].empty()) return places.clear();
    for (const std::vector<Range>& rows : members)
      pieces.push_back(rows.empty() ? nullptr : std::make_shared<const Block>(join(block, rows)));
    block.columns = {};
  }

  bool has_numbers;
  bool separates_keys;
  Array numbers;
  int64_t width = 0;
  std::vector<std::shared_ptr<const Block>> pieces;
  std::vector<std::pair<size_t, int64_t>>
      places;  // Each row's piece and index, if there are several.
};

/// A group that has failed, or that cannot be combined, gives one failed row.
Block combine_all(const Pass& pass, const Collecting& collecting, std::span<const Group> groups) {
  std::exception_ptr error = groups[0].error;
  if (std::ranges::none_of(groups, [](const Group& group) { return group.error != nullptr; })) {
    try {
      return {std::ssize(groups), collecting.combine(groups)};
    } catch (...) {
      if (groups.size() == 1) error = blame_current_exception(pass, groups[0].first);
    }
  }
  if (groups.size() == 1) return Block::failed(error);
  const size_t half = groups.size() / 2;
  return concatenate({combine_all(pass, collecting, groups.first(half)),
                      combine_all(pass, collecting, groups.subspan(half))});
}

/// Its anchor has the frontier, and then the collector's fields.
class CollectingCursor : public Cursor {
 public:
  CollectingCursor(const Pass& pass, const Collecting& collecting)
      : Cursor(pass, pass.from.restart_position()),
        collecting_(collecting),
        anchor_(pass.from.anchor),
        frontier_(pass.from.words(1)[0]),
        next_(pass.from.input().position),
        collector_(
            collecting.start(anchor_ ? Dims(anchor_->fields).subspan(1) : Dims(), frontier_)),
        window_(pass.run->executor(),
                tasks_from<MeasuringTask>(open_input(pass, collecting), kNoLimit, &collecting),
                pass.window_options()) {}

 private:
  static CursorPtr open_input(const Pass& pass, const Collecting& collecting) {
    if (!collecting.measure) return pass.node->op.inputs[0].open(pass.restarted_input());
    return good_rows_of_input(pass, [&collecting](const Block& good, int64_t) {
      return good.with_columns(collecting.measure(good.columns));
    });
  }

  Poll<Chunk> produce(int64_t max_rows) override {
    while (given_ == emitted_.size()) {
      if (ended_) return NoValue::end;
      auto task = window_.take<MeasuringTask>();
      if (task.is_pending()) return NoValue::pending;
      emitted_.clear();
      given_ = 0;
      if (task) starts_.push_back((*task)->chunk.start);
      renew_anchor();
      ended_ = task.is_end();
      if (ended_ && next_ < frontier_) throw misfit_state();
      ended_ ? collector_->finish(emitted_) : offer(**task);
    }
    const auto first = emitted_.begin() + static_cast<int64_t>(given_);
    const int64_t count = std::min(max_rows, emitted_.end() - first);
    given_ += count;
    std::vector<Group> groups(std::make_move_iterator(first),
                              std::make_move_iterator(first + count));
    return Chunk{count,
                 {.anchor = anchor_},
                 [pass = pass(), &collecting = collecting_, groups = std::move(groups)] {
                   return combine_all(pass, collecting, groups);
                 }};
  }

  void offer(const MeasuringTask& task) {
    static constexpr int64_t kNoNumbers = 0;
    for_each_row(task.block, [&](int64_t row, int64_t place) {
      const auto [piece, index] =
          task.places.empty() ? std::pair<size_t, int64_t>(0, row) : task.places[row];
      const int64_t* numbers = place < 0 ? nullptr
                               : task.has_numbers
                                   ? task.numbers.data<int64_t>() + place * task.width
                                   : &kNoNumbers;
      collector_->accept({task.pieces[piece], index, next_, numbers}, emitted_);
      if (next_++ < frontier_) emitted_.clear();
    });
  }

  /// Only as often as the rows since pay for listing the fields.
  void renew_anchor() {
    if (next_ <= frontier_ || starts_.empty() ||
        (anchor_ && next_ - anchor_->fields[0] < std::ssize(anchor_->fields) - 1))
      return;
    const int64_t oldest = std::min(collector_->oldest(), next_);
    while (starts_.size() > 1 && starts_[1].position <= oldest) starts_.pop_front();
    std::vector<int64_t> fields = collector_->fields();
    fields.insert(fields.begin(), next_);
    anchor_ = std::make_shared<Anchor>(
        Anchor{position(), std::move(fields), {{oldest, starts_[0].anchor}}});
  }

  const Collecting& collecting_;
  std::shared_ptr<const Anchor> anchor_;
  int64_t frontier_;
  int64_t next_;
  std::unique_ptr<Collector> collector_;
  Window window_;
  std::deque<Checkpoint> starts_;  // Of the chunks that a restore could need again.
  std::vector<Group> emitted_;
  size_t given_ = 0;
  bool ended_ = false;
};

Block joined_rows(std::span<const Group> groups) {
  std::vector<const Block*> sources;
  std::vector<Range> ranges;
  for (const Group& group : groups) {
    for (const Group::Run& run : group.runs) {
      if (sources.empty() || sources.back() != run.block.get()) {
        sources.push_back(run.block.get());
      } else if (Range& last = ranges.back(); last.begin + last.count == run.begin) {
        last.count += run.count;
        continue;
      }
      ranges.push_back({std::ssize(sources) - 1, run.begin, run.count});
    }
  }
  return ranges.size() == 1 ? sources[0]->slice(ranges[0].begin, ranges[0].count)
                            : join(sources, ranges);
}

}  // namespace

std::function<CursorPtr(const Pass&)> opener_of(Collecting collecting) {
  return [shared = std::make_shared<const Collecting>(std::move(collecting))](const Pass& pass) {
    return std::make_unique<CollectingCursor>(pass, *shared);
  };
}

Joined::Joined(std::span<const Group> all)
    : rows(joined_rows(all)),
      groups(layout_of_lengths(std::ssize(all), [&](int64_t group) { return all[group].rows; })) {}

Columns beside_numbers(const Columns& rows, Array numbers, int64_t row_count) {
  const int64_t width = numbers.size() / row_count;
  return Columns::tuple(
      {rows, DenseColumn{Layout::uniform(row_count, {width}), std::move(numbers)}});
}

}  // namespace feedmill
