#include "feedmill/engine/weave.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/signature.h"

namespace feedmill {

Weave::Weave() {
  static std::atomic<uint64_t> weaves = 0;
  id_ = ++weaves;
}

void Weave::add(Feed& feed, int64_t count) {
  if (feed.weave_ != id_) {
    feed.weave_ = id_;
    feed.source_ = std::ssize(pieces_);
    pieces_.push_back(feed.rest_);
    pieces_.back().count_ = 0;
  }
  Piece& piece = pieces_[feed.source_];
  if (ranges_.empty() || ranges_.back().source != feed.source_)
    ranges_.push_back({feed.source_, piece.count_, 0});
  ranges_.back().count += count;
  piece.count_ += count;
  rows_ += count;
  feed.advance(count);
}

void Weave::add_failure(const std::exception_ptr& error) {
  ranges_.push_back({std::ssize(pieces_), 0, 1});
  Piece& piece = pieces_.emplace_back();
  piece.shared_ = std::make_shared<SharedChunk>(Chunk::of(Block::failed(error)));
  piece.count_ = 1;
  ++rows_;
}

Block Weave::make(const Pass& pass, int64_t position) {
  std::vector<Block> blocks;
  blocks.reserve(pieces_.size());
  for (const Range& range : ranges_) {
    if (range.source == std::ssize(blocks)) {
      Block& block = blocks.emplace_back(std::exchange(pieces_[range.source], {}).make());
      block = apply_to_good_rows(pass, block, position, 1, [&](const Block& good, int64_t) {
        return good.with_columns(conformed(good.columns, spec_for(*pass.node, good.columns)));
      });
    }
    position += range.count;
  }
  if (blocks.size() == 1) return std::move(blocks[0]);
  std::vector<const Block*> sources;
  for (const Block& block : blocks) sources.push_back(&block);
  return join(sources, ranges_);
}

Poll<Chunk> WeavingCursor::produce(int64_t max_rows) {
  const bool is_fixed = is_spec_fixed(*pass().node);
  if (!is_fixed) max_rows = 1;
  // What is left of a feed's chunk after a seek must not be as large as the seek.
  const int64_t chunk_rows =
      position() < pass().from.position ? std::min<int64_t>(max_rows, 256) : max_rows;
  const auto anchor = std::make_shared<Anchor>(state());
  anchor->position = position();
  Weave weave;
  std::optional<NoValue> reason;
  while (!reason && weave.rows() < max_rows && !weave.is_full()) {
    reason = weave.rows() == 0 && is_cancelled() ? NoValue::pending
                                                 : step(weave, max_rows - weave.rows(), chunk_rows);
  }
  if (weave.rows() == 0) return *reason;
  Chunk chunk{weave.rows(), {.anchor = anchor}};
  chunk.make = [weave = std::move(weave), pass = pass(), position = position()]() mutable {
    return weave.make(pass, position);
  };
  // The first element decides the spec, and not the first task to finish.
  return is_fixed ? chunk : Chunk::of(chunk.make(), chunk.start);
}

void set_alternative_inputs(Operator& op, std::vector<Dataset> inputs) {
  if (inputs.empty()) throw argument_error("{}: datasets is empty", op.name);
  op.signature = std::make_shared<Signature>();
  std::optional<ElementSpec> joint;
  bool are_all_known = true;
  for (const Dataset& input : inputs) {
    const auto& spec = input.node().static_spec;
    const bool is_known = has_known_ranks(spec);
    if (is_known)
      joint = joint ? with_context(op.name, [&] { return covering_spec(*joint, *spec); }) : *spec;
    are_all_known &= is_known;
  }
  if (are_all_known) op.signature = std::make_shared<Signature>(joint);
  op.inputs = std::move(inputs);
}

}  // namespace feedmill
