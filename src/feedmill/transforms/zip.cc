#include "feedmill/transforms/zip.h"

#include <algorithm>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/feed.h"
#include "feedmill/engine/sieve.h"

namespace feedmill {
namespace {

/// `structure`, with the next of `parts` in place of each leaf.
template <class T>
Nest<T> assembled(const Structure& structure, const Nest<T>* parts) {
  if (structure.is_leaf()) return *parts;
  std::vector<Nest<T>> children;
  for (size_t i = 0; i < structure.size(); ++i)
    children.push_back(assembled(structure.child(i), parts + structure.first_leaf(i)));
  return Nest<T>::like(structure, std::move(children));
}

/// A row fails with the first error that any block has in it.
Block side_by_side(const Structure& structure, const std::vector<Block>& blocks) {
  Block result{.rows = blocks[0].rows};
  std::vector<Range> good;
  const bool any_failed =
      std::ranges::any_of(blocks, [](const Block& block) { return !block.failures.empty(); });
  for (int64_t row = 0; any_failed && row < result.rows; ++row) {
    const auto failed = std::ranges::find_if(
        blocks, [&](const Block& block) { return block.error_at(row) != nullptr; });
    failed == blocks.end() ? good.push_back({0, row, 1})
                           : result.failures.push_back({row, failed->error_at(row)});
  }
  std::vector<Columns> parts;
  for (const Block& block : blocks) {
    parts.push_back(any_failed ? join(block, good).columns : block.columns);
    if (result.origins.data() == nullptr) result.origins = block.origins;
  }
  if (result.good_rows() > 0) result.columns = assembled(structure, parts.data());
  return result;
}

struct ZipProgress {
  int64_t is_last = 0;  // This is the error of a strict zip.
};

class ZipCursor : public Cursor {
 public:
  ZipCursor(const Pass& pass, Structure structure, bool is_strict)
      : Cursor(pass), structure_(std::move(structure)), is_strict_(is_strict) {
    if (pass.from.fields<ZipProgress>().is_last != 0 &&
        pass.from.position > pass.from.restart_position())
      return;
    const std::vector<Dataset>& inputs = pass.node->op.inputs;
    for (size_t i = 0; i < inputs.size(); ++i) {
      Pass own = pass;
      own.from.anchor = pass.from.input(i, inputs.size()).anchor;
      feeds_.emplace_back(inputs[i].open(own), own.from);
    }
  }

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    size_t ended = 0;
    bool is_pending = false;
    std::vector<Checkpoint> starts;
    for (Feed& feed : feeds_) {
      Poll<int64_t> rows = feed.available(max_rows);
      ended += rows.is_end() ? 1 : 0;
      is_pending |= rows.is_pending();
      if (rows) max_rows = std::min(max_rows, *rows);
      starts.push_back(feed.checkpoint());
    }
    if (ended == feeds_.size() || (ended > 0 && !is_strict_)) return NoValue::end;
    if (is_pending) return NoValue::pending;
    const Checkpoint start{
        .anchor = make_anchor(position(), ZipProgress{ended > 0 ? 1 : 0}, std::move(starts))};
    if (ended > 0) {
      feeds_.clear();
      return Chunk::of(failure_of(pass(), position(),
                                  data_error("some of the datasets end here, and others go on")),
                       start);
    }
    std::vector<Piece> pieces;
    for (Feed& feed : feeds_) pieces.push_back(feed.take(max_rows));
    return Chunk{max_rows, start, [structure = structure_, pieces = std::move(pieces)] {
                   std::vector<Block> blocks;
                   for (const Piece& piece : pieces) blocks.push_back(piece.make());
                   return side_by_side(structure, blocks);
                 }};
  }

  Structure structure_;
  bool is_strict_;
  std::vector<Feed> feeds_;
};

int64_t shortest(std::span<const int64_t> counts) {
  int64_t least = kInfiniteCardinality;
  for (const int64_t count : counts) {
    if (count >= 0 && (least < 0 || count < least)) least = count;
  }
  return least != 0 && std::ranges::count(counts, kUnknownCardinality) > 0 ? kUnknownCardinality
                                                                           : least;
}

Count zipped_count(std::span<const Dataset> inputs, bool is_strict) {
  std::vector<Count> counts;
  for (const Dataset& input : inputs) counts.push_back(input.count());
  if (!is_strict) return Count::of(counts, shortest);
  std::optional<int64_t> known;
  for (const Count& count : counts) {
    if (count.at_hand() == kUnknownCardinality) continue;
    if (known.value_or(count.at_hand()) != count.at_hand())
      throw argument_error("zip: the datasets' cardinalities differ: {} and {}", *known,
                           count.at_hand());
    known = count.at_hand();
  }
  // Files that differ in length have no count, so the error comes when they are read in order.
  return Count::of(counts, [](std::span<const int64_t> all) {
    return std::ranges::count(all, all[0]) == std::ssize(all) ? all[0] : kUnknownCardinality;
  });
}

}  // namespace

Dataset zip(const Nest<Dataset>& datasets, const ZipOptions& options) {
  const std::vector<Dataset> inputs(datasets.leaves().begin(), datasets.leaves().end());
  if (inputs.empty()) throw argument_error("zip: there are no datasets");
  const Structure& structure = datasets.structure();
  const Count cardinality = zipped_count(inputs, options.strict);
  return Dataset({
      .name = "zip",
      .arguments = fmt::format("{} {}", structure.to_string(), options.strict),
      .inputs = inputs,
      .spec =
          [=](const ElementSpec& given) {
            std::vector<ElementSpec> parts;
            for (size_t i = 0; i < structure.leaf_count(); ++i)
              parts.push_back(structure.leaf_count() == 1 ? given : given.child(i));
            return assembled(structure, parts.data());
          },
      .cardinality = cardinality,
      .indexable = std::ranges::all_of(inputs, &Dataset::may_be_indexable),
      .open =
          [=](const Pass& pass) {
            return std::make_unique<ZipCursor>(pass, structure, options.strict);
          },
      .fuses = true,
      .streams = options.strict && cardinality.at_hand() == kUnknownCardinality,
      .passes_share = true,
  });
}

}  // namespace feedmill
