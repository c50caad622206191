#include "feedmill/transforms/distribute.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/feed.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/transforms/fixed_order.h"

namespace feedmill {
namespace {

struct Dealing {
  int64_t rank;
  int64_t world_size;
  Remainder remainder;
  int64_t batch_size;
};

/// A round, as the input position at which it starts.
struct RankRound {
  int64_t first = 0;
  int64_t world_size = 0;
};

/// The batch with its first row repeated up to the full size, beside the mask.
Block filled_up(const Block& batch, int64_t size, bool is_real) {
  const Block rows = unstack_block(batch);
  std::vector<Range> ranges = {{0, 0, rows.rows}};
  ranges.resize(1 + std::max<int64_t>(size - rows.rows, 0), {0, 0, 1});
  const int64_t total = std::max(size, rows.rows);
  const Columns full = rows.rows >= size || rows.rows == 0
                           ? batch.columns
                           : join(rows, ranges).columns.map([&](const Column& column) {
                               return stack_rows(column, groups_of(size, size));
                             });
  const Array is_valid = tabulate(total, [&](int64_t row) { return is_real && row < rows.rows; });
  return {1, Columns::tuple({full, DenseColumn{Layout::uniform(1, {total}), is_valid}})};
}

Pass input_pass(const Pass& pass, const Dealing& dealing) {
  const int64_t world_size = dealing.world_size;
  const auto round = pass.from.fields<RankRound>();
  const int64_t steps = pass.from.position - pass.from.restart_position();
  const int64_t saved_size = pass.from.anchor ? round.world_size : world_size;
  if (steps < 0) throw misfit_state();
  Pass own = pass.restarted_input();
  own.from.position = checked_add(round.first, checked_multiply(steps, saved_size));
  own.overshoot = saved_size;
  // Padding takes another rank's element in the last round, so it must be known where that is.
  const int64_t all = pass.node->op.inputs[0].count().at_hand();
  const bool pads = dealing.remainder == Remainder::pad && all != kInfiniteCardinality;
  const Share rounds =
      (pass.share.count == 1 ? pass.share : Share()).moved(-pass.from.position).of_rows(world_size);
  own.share = {checked_add(rounds.first + dealing.rank, own.from.position), 1,
               std::max(rounds.period, world_size),
               pads ? std::max<int64_t>(all - world_size, 0) : kNoLimit};
  return own;
}

class DealingCursor : public Cursor {
 public:
  DealingCursor(const Pass& pass, const Dataset& input, const Dealing& dealing)
      : Cursor(pass),
        dealing_(dealing),
        input_(input.open(input_pass(pass, dealing)), input_pass(pass, dealing).from) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    std::vector<std::function<Block()>> own;
    Checkpoint start;
    while (std::ssize(own) < max_rows && has_round()) {
      if (own.empty())
        start.anchor =
            make_anchor(position(), RankRound{start_.position, dealing_.world_size}, {start_});
      if (auto element = own_element(std::exchange(round_, {}))) own.push_back(std::move(element));
    }
    if (own.empty()) return ended_ ? NoValue::end : NoValue::pending;
    return Chunk{std::ssize(own), start, [own = std::move(own)] {
                   std::vector<Block> blocks;
                   for (const auto& make : own) blocks.push_back(make());
                   return concatenate(std::move(blocks));
                 }};
  }

  /// Plans each element alone, so that the other ranks' are not made.
  bool has_round() {
    while (!ended_ && std::ssize(round_) < dealing_.world_size) {
      const Poll<int64_t> rows = input_.available(1);
      if (rows.is_pending()) return false;
      ended_ = rows.is_end();
      if (round_.empty()) start_ = input_.checkpoint();
      if (rows) round_.push_back(input_.take(1));
    }
    return !round_.empty();
  }

  std::function<Block()> own_element(const std::vector<Piece>& round) const {
    const bool is_real = dealing_.rank < std::ssize(round);
    if (dealing_.remainder == Remainder::drop && std::ssize(round) < dealing_.world_size) {
      for (const Piece& piece : round) {  // Dropping them must not turn an error into an end.
        if (const auto error = first_real_failure(piece.make()))
          return [error] { return Block::failed(error); };
      }
      return {};
    }
    if (dealing_.remainder != Remainder::pad) {
      return is_real ? [piece = round[dealing_.rank]] { return piece.make(); }
                     : std::function<Block()>();
    }
    return [=, piece = round[is_real ? dealing_.rank : 0], pass = pass(), position = position(),
            size = dealing_.batch_size] {
      return apply_to_good_rows(pass, piece.make(), position, 1, [&](const Block& batch, int64_t) {
        return filled_up(batch, size, is_real);
      });
    };
  }

  Dealing dealing_;
  Feed input_;
  std::vector<Piece> round_;
  Checkpoint start_;
  bool ended_ = false;
};

int64_t batch_size_of(const Node& node) {
  if (node.batch_size() > 0) return node.batch_size();
  throw argument_error(
      "distribute: padding needs batches of one size; put batch or padded_batch right before it");
}

}  // namespace

Transform distribute(int64_t rank, int64_t world_size, Remainder remainder) {
  if (rank < 0 || rank >= world_size)
    throw argument_error(
        "distribute: rank must be from 0 to world_size - 1, but they are {} and {}", rank,
        world_size);
  const auto demands = std::bind_front(check_same_in_every_process, "distribute");
  return [=](const Dataset& input) {
    demands(input);
    const Dealing dealing{rank, world_size, remainder,
                          remainder == Remainder::pad ? batch_size_of(input.node()) : 0};

    const int64_t in_last_round = remainder == Remainder::drop   ? world_size - 1
                                  : remainder == Remainder::keep ? rank
                                                                 : 0;
    return Dataset({
        .name = "distribute",
        .arguments = std::to_string(static_cast<int>(remainder)),
        .inputs = {input},
        .spec =
            [=](const ElementSpec& spec) {
              if (remainder != Remainder::pad) return spec;
              unstacked_spec(spec);
              return ElementSpec::tuple({spec, Spec::dense(DType::boolean, {kUnknown})});
            },
        .cardinality = input.count().then([=](int64_t all) {
          return all < 0 ? all : all / world_size + (all % world_size > in_last_round ? 1 : 0);
        }),
        .open =
            [=](const Pass& pass) { return std::make_unique<DealingCursor>(pass, input, dealing); },
        .fuses = true,
        .takes_share = true,
        .ends_pipeline = true,
        .demands = demands,
    });
  };
}

}  // namespace feedmill
