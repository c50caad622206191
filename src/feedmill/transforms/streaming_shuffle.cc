#include "feedmill/transforms/streaming_shuffle.h"

#include <algorithm>
#include <deque>
#include <map>
#include <numeric>

#include "feedmill/engine/run.h"
#include "feedmill/engine/stages.h"

namespace feedmill {
namespace {

/// Keys are fixed-point numbers, and are held in buckets that span a quarter to a half of n.
class Keys {
 public:
  Keys(int64_t buffer_size, const RandomStream& random)
      : n_(std::min(buffer_size, kLargestBuffer)),
        bucket_bits_(std::bit_width(static_cast<uint64_t>(n_)) - 2),
        random_(random) {}

  uint64_t of(int64_t position) const {
    return (std::max<int64_t>(position - n_, 0) << kFractionBits) +
           random_.below(3 * n_ << kFractionBits, position);
  }
  int64_t bucket_of(uint64_t key) const {
    return static_cast<int64_t>(key >> (kFractionBits + bucket_bits_));
  }
  /// How many buckets can gain no more rows once `received` rows have come.
  int64_t complete_buckets(int64_t received) const {
    return std::max<int64_t>(received - n_, 0) >> bucket_bits_;
  }
  /// The first position that can have a key in `bucket` or a later one.
  int64_t first_position(int64_t bucket) const {
    const int64_t least_key = bucket << bucket_bits_;
    return least_key < 3 * n_ ? 0 : least_key - 2 * n_;
  }

  /// The rows that are held at any time come from a stretch of about this many.
  int64_t reach() const { return 4 * n_; }

  /// A key lies less than 3n, which is 12 buckets, after the complete ones end.
  static constexpr int64_t kOpenBuckets = 14;

 private:
  static constexpr int kFractionBits = 16;
  static constexpr int64_t kLargestBuffer = int64_t{1} << 40;  // More than any host can hold.

  int64_t n_;
  int bucket_bits_;
  RandomStream random_;
};

/// The rows of one input block that are emitted together.
struct ShufflePiece {
  struct Member {
    uint64_t key;
    int64_t row;
  };
  int64_t bucket = 0;
  std::vector<Member> members = {};
  std::shared_ptr<const Block> block = {};

  /// Takes its rows out of `whole`, so that it pins no others.
  void copy_from(const Block& whole) {
    std::vector<Range> rows(members.size());
    for (int64_t i = 0; i < std::ssize(rows); ++i)
      rows[i] = {0, std::exchange(members[i].row, i), 1};
    block = std::make_shared<const Block>(join(whole, rows));
  }
};

/// Sorts a block's rows into pieces. Rows whose buckets this block completes form a single one.
struct ScatterTask : Task {
  ScatterTask(Chunk chunk, Keys keys, int64_t first_bucket, bool trims)
      : chunk(std::move(chunk)), keys(keys), first_bucket(first_bucket), trims(trims) {}

  int64_t rows() const override { return chunk.rows; }
  int64_t end() const { return chunk.start.position + chunk.rows; }

  int64_t run() override {
    Block block = std::exchange(chunk.make, nullptr)();
    const int64_t last_complete = keys.complete_buckets(end()) - 1;
    for (int64_t open = 0; open <= Keys::kOpenBuckets; ++open)
      pieces.push_back({last_complete + open});
    for (int64_t row = 0; row < chunk.rows; ++row) {
      const uint64_t key = keys.of(chunk.start.position + row);
      if (keys.bucket_of(key) < first_bucket) continue;  // It was emitted before the restore.
      pieces[std::max<int64_t>(keys.bucket_of(key) - last_complete, 0)].members.push_back(
          {key, row});
    }
    std::erase_if(pieces, [](const ShufflePiece& piece) { return piece.members.empty(); });

    // Pieces that share their block keep all of it until the last goes, which a small buffer can
    // afford.
    constexpr int64_t kAffordableBytes = 32 << 20;
    const int64_t bytes = block.nbytes();
    if ((pieces.size() == 1 && std::ssize(pieces[0].members) == chunk.rows) ||
        bytes / chunk.rows < kAffordableBytes / keys.reach()) {
      if (trims) block.trim();
      const auto shared = std::make_shared<const Block>(std::move(block));
      for (ShufflePiece& piece : pieces) piece.block = shared;
    } else {
      for (ShufflePiece& piece : pieces) piece.copy_from(block);
    }
    return bytes;
  }

  Chunk chunk;
  Keys keys;
  int64_t first_bucket;
  bool trims;  // Rows that an indexable input shares are held by it anyway.
  std::vector<ShufflePiece> pieces;
};

/// The rows of some complete buckets. The first task that needs their order sorts them.
class Round {
 public:
  explicit Round(std::vector<ShufflePiece> pieces) : pieces_(std::move(pieces)) {
    for (const ShufflePiece& piece : pieces_) rows_ += std::ssize(piece.members);
  }

  int64_t rows() const { return rows_; }

  /// Adds the rows [begin, begin + count) to what a `join` will copy.
  void select(int64_t begin, int64_t count, std::vector<const Block*>& sources,
              std::vector<Range>& ranges) {
    std::call_once(sorted_, [this] { sort(); });
    // Naming every piece would cost more than the copy when there are few rows.
    const bool all_pieces = std::ssize(pieces_) <= count;
    const int64_t first_source = std::ssize(sources);
    for (size_t i = 0; all_pieces && i < pieces_.size(); ++i)
      sources.push_back(pieces_[i].block.get());
    ranges.resize(ranges.size() + count);
    Range* out = &*(ranges.end() - count);
    for (int64_t i = 0; i < count; ++i) {
      const Entry& entry = order_[begin + i];
      out[i] = {first_source + (all_pieces ? entry.piece : i), entry.row, 1};
      if (!all_pieces) sources.push_back(pieces_[entry.piece].block.get());
    }
  }

 private:
  struct Entry {
    uint64_t key;
    int64_t piece;
    int64_t row;
  };

  /// Keys are spread evenly, so a counting sort by their top bits leaves little to do. It is
  /// stable, and equal keys come in input order.
  void sort() {
    uint64_t least = ~uint64_t{0};
    uint64_t most = 0;
    for (const ShufflePiece& piece : pieces_) {
      for (const auto& [key, row] : piece.members)
        least = std::min(least, key), most = std::max(most, key);
    }
    const auto shift = std::bit_width((most - least) / rows_ / 2);
    std::vector<int64_t> starts(((most - least) >> shift) + 2);
    for (const ShufflePiece& piece : pieces_) {
      for (const auto& [key, row] : piece.members) ++starts[((key - least) >> shift) + 1];
    }
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    order_.resize(rows_);
    for (int64_t piece = 0; piece < std::ssize(pieces_); ++piece) {
      for (const auto& [key, row] : std::exchange(pieces_[piece].members, {}))
        order_[starts[(key - least) >> shift]++] = {key, piece, row};
    }
    for (int64_t i = 1; i < rows_; ++i) {
      for (int64_t j = i; j > 0 && order_[j].key < order_[j - 1].key; --j)
        std::swap(order_[j], order_[j - 1]);
    }
  }

  std::vector<ShufflePiece> pieces_;
  int64_t rows_ = 0;
  std::once_flag sorted_;
  std::vector<Entry> order_;
};

struct RoundPart {
  std::shared_ptr<Round> round;
  int64_t begin;
  int64_t count;
};

Block gather(const std::vector<RoundPart>& parts) {
  std::vector<const Block*> sources;
  std::vector<Range> ranges;
  for (const RoundPart& part : parts) part.round->select(part.begin, part.count, sources, ranges);
  return join(sources, ranges);
}

struct Progress {
  int64_t emitted_buckets = 0;
};

class ShuffleCursor : public Cursor {
 public:
  ShuffleCursor(const Pass& pass, const Dataset& input, const Keys& keys)
      : Cursor(pass, pass.from.restart_position()),
        keys_(keys),
        progress_(pass.from.fields<Progress>()),
        window_(pass.run->executor(),
                tasks_from<ScatterTask>(input.open(pass.restarted_input()), kNoLimit, keys,
                                        progress_.emitted_buckets, !input.may_be_indexable()),
                pass.window_options()) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    Chunk chunk;
    std::vector<RoundPart> parts;
    while (chunk.rows < max_rows && has_round(position() + chunk.rows)) {
      if (parts.empty()) chunk.start.anchor = anchor_;
      const int64_t begin = position() + chunk.rows - anchor_->position;
      const int64_t count = std::min(max_rows - chunk.rows, round_->rows() - begin);
      parts.push_back({round_, begin, count});
      chunk.rows += count;
      if (begin + count == round_->rows()) round_.reset();
    }
    if (parts.empty()) return ended_ ? NoValue::end : NoValue::pending;
    chunk.make = [parts = std::move(parts)] { return gather(parts); };
    return chunk;
  }

  /// Starts a round at `position` if none is under way, and if the input so far allows it.
  bool has_round(int64_t position) {
    while (!round_) {
      if (!buckets_.empty() && (ended_ || buckets_.begin()->first < complete_buckets_)) {
        start_round(position, ended_ ? buckets_.begin()->first + 1 : complete_buckets_);
        break;
      }
      if (ended_) return false;
      auto task = window_.take<ScatterTask>();
      if (task.is_pending()) return false;
      ended_ = task.is_end();
      if (task) receive(**task);
    }
    return true;
  }

  void receive(ScatterTask& task) {
    for (ShufflePiece& piece : task.pieces) buckets_[piece.bucket].push_back(std::move(piece));
    complete_buckets_ = keys_.complete_buckets(task.end());
    input_starts_.push_back(task.chunk.start);
  }

  void start_round(int64_t position, int64_t end_bucket) {
    const int64_t oldest = keys_.first_position(progress_.emitted_buckets);
    while (input_starts_.size() > 1 && input_starts_[1].position <= oldest)
      input_starts_.pop_front();
    anchor_ = make_anchor(position, progress_, {{oldest, input_starts_[0].anchor}});
    std::vector<ShufflePiece> pieces;
    for (; !buckets_.empty() && buckets_.begin()->first < end_bucket;
         buckets_.erase(buckets_.begin())) {
      auto& bucket = buckets_.begin()->second;
      std::move(bucket.begin(), bucket.end(), std::back_inserter(pieces));
    }
    round_ = std::make_shared<Round>(std::move(pieces));
    progress_.emitted_buckets = end_bucket;
  }

  Keys keys_;
  Progress progress_;
  Window window_;
  std::map<int64_t, std::vector<ShufflePiece>> buckets_;
  int64_t complete_buckets_ = 0;
  std::deque<Checkpoint> input_starts_;  // Of the chunks that a restore could need again.
  bool ended_ = false;
  std::shared_ptr<Round> round_;
  std::shared_ptr<const Anchor> anchor_;
};

}  // namespace

CursorPtr streaming_shuffle(const Pass& pass, const Dataset& input, int64_t buffer_size,
                            const RandomStream& random) {
  return std::make_unique<ShuffleCursor>(pass, input, Keys(buffer_size, random));
}

}  // namespace feedmill
