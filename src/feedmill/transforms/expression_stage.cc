#include "feedmill/transforms/expression_stage.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/program.h"

namespace feedmill {
namespace {

/// Makes chunks itself, one row at a time, until a result has fixed the operator's signature. So
/// the first element decides it, and not the first task to finish.
class FirstResultCursor : public Cursor {
 public:
  FirstResultCursor(const Pass& pass, CursorPtr input) : Cursor(pass), input_(std::move(input)) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    if (pass().node->op.signature->is_fixed()) return input_->next(max_rows);
    Poll<Chunk> chunk = input_->next(1);
    if (!chunk) return chunk;
    return Chunk::of(chunk->make(), chunk->start);
  }

  CursorPtr input_;
};

Block evaluate_block(const Program& program, const Block& block, const Pass& pass, int64_t position,
                     Signature* signature) {
  const std::vector<int64_t> positions =
      pass.written_positions(position, pass.node->op.draws_values ? block.rows : 0);
  Effects effects(&pass.run->session());
  Columns result =
      program.run(block.columns, block.rows, effects, {pass.seeds(), pass.epoch, positions});
  if (signature != nullptr) {
    if (!signature->is_fixed()) {
      signature->observe(result.map([](const Column& column) { return column.spec(); }));
    }
    signature->check(result);
  }
  effects.commit();
  return block.with_columns(std::move(result));
}

CursorPtr open_mapped(const Pass& pass, const Dataset& input, const Program& program) {
  const auto& spec = pass.node->static_spec;
  Signature* signature = spec && has_known_ranks(*spec) ? nullptr : pass.node->op.signature.get();
  CursorPtr cursor =
      mapped_cursor(pass, input.open(pass), [=, &program](const Block& block, int64_t position) {
        return apply_to_good_rows(pass, block, position, 1, [&](const Block& good, int64_t first) {
          return evaluate_block(program, good, pass, first, signature);
        });
      });
  if (signature == nullptr) return cursor;
  return std::make_unique<FirstResultCursor>(pass, std::move(cursor));
}

}  // namespace

Dataset expression_stage(std::string name, const Dataset& input, const Expr& expression) {
  const auto program = std::make_shared<const Program>(expression);
  return Dataset({
      .name = std::move(name),
      .arguments = program->describe(),
      .inputs = {input},
      .spec = [program](const ElementSpec& spec) { return program->infer(spec); },
      .signature = std::make_shared<Signature>(),
      .cardinality = input.cardinality(),
      .indexable = input.is_indexable(),
      .seeds = program->seeds(),
      .draws_values = !program->seeds().empty(),
      .store_uses = program->store_uses(),
      .open = [=](const Pass& pass) { return open_mapped(pass, input, *program); },
  });
}

}  // namespace feedmill
