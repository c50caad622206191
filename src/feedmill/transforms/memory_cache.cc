#include <algorithm>

#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"
#include "feedmill/runtime/fork_safe_mutex.h"
#include "feedmill/transforms/cache.h"

namespace feedmill {
namespace {

/// The first elements of the input, as the blocks that they came in.
class Kept {
 public:
  struct Entry {
    Checkpoint start;
    Block block;
  };

  /// The entry with that position; else nothing, and `resume` is where the input can be opened.
  std::shared_ptr<const Entry> find(int64_t position, std::shared_ptr<const Anchor>& resume) {
    const std::lock_guard lock(mutex_);
    if (position < rows_) return entries_[index_of(position)];
    if (!entries_.empty()) resume = entries_.back()->start.anchor;
    return nullptr;
  }

  /// Keeps what continues the entries so far.
  void offer(const Checkpoint& start, const Block& block) {
    const std::lock_guard lock(mutex_);
    const int64_t known = rows_ - start.position;
    if (known < 0 || known >= block.rows) return;
    entries_.push_back(std::make_shared<Entry>(
        Entry{{rows_, start.anchor}, block.slice(known, block.rows - known)}));
    rows_ = start.position + block.rows;
  }

  void end_at(int64_t position) {
    const std::lock_guard lock(mutex_);
    if (position == rows_) is_whole_ = true;
  }

  bool is_whole() const { return is_whole_; }

  /// Requires `is_whole()`.
  Block gather(std::span<const Range> rows) const {
    std::vector<const Block*> sources;
    std::vector<Range> ranges;
    const bool names_all = entries_.size() <= rows.size();
    for (size_t i = 0; names_all && i < entries_.size(); ++i)
      sources.push_back(&entries_[i]->block);
    for (const Range& row : rows) {
      const int64_t index = index_of(row.begin);
      ranges.push_back({names_all ? index : std::ssize(sources),
                        row.begin - entries_[index]->start.position, 1});
      if (!names_all) sources.push_back(&entries_[index]->block);
    }
    return join(sources, ranges);
  }

 private:
  int64_t index_of(int64_t position) const {
    return std::ranges::upper_bound(entries_, position, {},
                                    [](const auto& entry) { return entry->start.position; }) -
           entries_.begin() - 1;
  }

  ForkSafeMutex mutex_;
  std::vector<std::shared_ptr<const Entry>> entries_;
  int64_t rows_ = 0;
  std::atomic<bool> is_whole_ = false;
};

/// Passes the input's anchors on, so a state also opens where nothing is kept.
class CachingCursor : public Cursor {
 public:
  CachingCursor(const Pass& pass, std::shared_ptr<Kept> kept)
      : Cursor(pass), kept_(std::move(kept)) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    if (!input_) {
      const bool was_whole = kept_->is_whole();
      std::shared_ptr<const Anchor> resume;
      if (const auto entry = kept_->find(position(), resume)) {
        const int64_t first = position() - entry->start.position;
        const int64_t rows = std::min(max_rows, entry->block.rows - first);
        return Chunk{rows, entry->start, [=] { return entry->block.slice(first, rows); }};
      }
      if (was_whole) return NoValue::end;
      Pass own = pass();
      own.epoch = 0;
      own.from = position() == pass().from.position && pass().from.anchor
                     ? pass().from
                     : Checkpoint{position(), resume};
      const Dataset& input = pass().node->op.inputs[0];
      // Rows that an indexable input shares are held by it anyway.
      const auto trimmed = [trims = !input.may_be_indexable()](Block block, int64_t) {
        if (trims) block.trim();
        return block;
      };
      input_ = read_ahead_cursor(own, mapped_cursor(own, input.open(own), trimmed),
                                 pass().window_options());
    }
    Poll<Chunk> chunk = input_->next(max_rows);
    if (chunk.is_end()) kept_->end_at(position());
    if (!chunk) return chunk;
    Block block = chunk->make();
    block.exclusive = false;
    kept_->offer(chunk->start, block);
    return Chunk::of(std::move(block), chunk->start);
  }

  std::shared_ptr<Kept> kept_;
  CursorPtr input_;
};

/// A restored state may bring other seeds than those that the elements were made with.
class Keeper {
 public:
  std::shared_ptr<Kept> kept_for(const Pass& pass) {
    std::vector<uint64_t> seeds;
    pass.node->for_each([&](const Node& node) {
      std::ranges::copy(pass.run->seeds_of(node), std::back_inserter(seeds));
    });
    const std::lock_guard lock(mutex_);
    if (!kept_ || seeds != seeds_) kept_ = std::make_shared<Kept>();
    seeds_ = std::move(seeds);
    return kept_;
  }

 private:
  ForkSafeMutex mutex_;
  std::vector<uint64_t> seeds_;
  std::shared_ptr<Kept> kept_;
};

CursorPtr open_cached(const Pass& pass, const std::shared_ptr<Kept>& kept) {
  if (!pass.selection) return std::make_unique<CachingCursor>(pass, kept);
  const auto gathering = [=] {
    return indexed_cursor(pass, 0, [=](std::span<const Range> rows) { return kept->gather(rows); });
  };
  if (kept->is_whole()) return gathering();
  return after(
      pass, std::make_unique<CachingCursor>(Pass{pass.run, 0, {}, kNoLimit, {}, pass.node}, kept),
      gathering, /*stops_at_error=*/false);
}

}  // namespace

Transform cache() {
  return [](const Dataset& input) {
    return Dataset({
        .name = "cache",
        .inputs = {input},
        .cardinality = input.count(),
        .indexable = input.may_be_indexable(),
        .open = [keeper = std::make_shared<Keeper>()](
                    const Pass& pass) { return open_cached(pass, keeper->kept_for(pass)); },
        .mixes_epochs = true,
    });
  };
}

}  // namespace feedmill
