#include "feedmill/transforms/expression_stage.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/evaluate.h"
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

/// An expression as one pass runs it: without the fields that nothing reads.
struct Narrowed {
  Narrowed(const Pass& pass, const Program& whole, const Expr& expression)
      : program(expression, pass.node->op.fields_read && pass.run->may_skip_work_in(*pass.node)) {
    const std::vector<const ExprNode*> all = whole.random_nodes();
    for (const ExprNode* node : program.random_nodes())
      seeds.push_back(pass.seeds()[std::ranges::find(all, node) - all.begin()]);
  }

  Program program;
  std::vector<uint64_t> seeds;
};

Block evaluate_block(const Narrowed& narrowed, const Block& block, const Pass& pass,
                     int64_t position, Signature* signature) {
  const std::vector<int64_t> positions =
      pass.written_positions(position, narrowed.seeds.empty() ? 0 : block.rows);
  Effects effects(&pass.run->session(), pass.run->executor()->stop_token());
  Columns result = narrowed.program.run(block.columns, block.rows, effects,
                                        {narrowed.seeds, pass.epoch, positions});
  if (signature != nullptr) {
    spec_for(*pass.node, result);
    signature->check(result);
  }
  effects.commit();
  return block.with_columns(std::move(result));
}

CursorPtr open_mapped(const Pass& pass, const Dataset& input,
                      const std::shared_ptr<const Narrowed>& narrowed) {
  const auto& spec = pass.node->static_spec;
  Signature* signature = has_known_ranks(spec) ? nullptr : pass.node->op.signature.get();
  CursorPtr cursor = mapped_cursor(pass, input.open(pass),
                                   on_good_rows(pass, [=](const Block& good, int64_t first) {
                                     return evaluate_block(*narrowed, good, pass, first, signature);
                                   }));
  if (signature == nullptr) return cursor;
  return std::make_unique<FirstResultCursor>(pass, std::move(cursor));
}

Expr only_fields(const Expr& dict, const Fields& wanted) {
  if (!wanted) return dict;
  std::vector<Nest<Expr>::Field> fields;
  for (const std::string& key : *wanted) fields.emplace_back(key, dict[key]);
  return Expr::nest(Nest<Expr>::dict(std::move(fields)));
}

}  // namespace

Dataset expression_stage(std::string name, const Dataset& input, const Expr& expression,
                         Keep keep) {
  const auto giving = [=](const Fields& wanted) {
    return keep != Keep::input_and_result
               ? only_fields(expression, wanted)
               : Expr::nest(Nest<Expr>::tuple({only_fields(element(), wanted), expression}));
  };
  const auto program = std::make_shared<const Program>(giving(std::nullopt));
  Operator op{
      .name = std::move(name),
      .arguments = program->describe(),
      .inputs = {input},
      .spec = [program](const ElementSpec& spec) { return program->infer(spec); },
      .signature = std::make_shared<Signature>(),
      .cardinality = input.count(),
      .indexable = input.may_be_indexable(),
      .seeds = program->seeds(),
      .draws_values = !program->seeds().empty(),
      .runs_user_code = program->reads_files(),
      .store_uses = program->store_uses(),
      .open =
          [=](const Pass& pass) {
            const Fields wanted = pass.node->op.fields_read ? pass.wanted_fields() : std::nullopt;
            return open_mapped(pass, input,
                               std::make_shared<Narrowed>(pass, *program, giving(wanted)));
          },
      .fuses = true,
      .is_helper = keep != Keep::result,
      .needs_version = program->reads_files(),
      .passes_share = true,
  };
  // Only where inference has checked the whole expression, and leaving a part out has no effect.
  const auto& given = input.node().static_spec;
  const auto spec =
      given ? with_context(op.name, [&] { return program->infer(*given); }) : std::nullopt;
  if (has_known_ranks(spec) && op.store_uses.empty()) {
    op.fields_read = [=](const Fields& wanted) -> Fields {
      const DependentInputs read = dependent_inputs(giving(wanted));
      if (read.whole_element || given->structure().form() != Structure::Form::dict)
        return std::nullopt;
      return std::set(read.fields.begin(), read.fields.end());
    };
    op.savings = [=](const Fields& wanted) {
      return Program(giving(wanted), true).describe_skipping();
    };
  }
  return Dataset(std::move(op));
}

}  // namespace feedmill
