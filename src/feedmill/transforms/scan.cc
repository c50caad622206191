#include "feedmill/transforms/scan.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/results.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/program.h"
#include "feedmill/serialization/saved_expression.h"

namespace feedmill {
namespace {

/// What the tasks of one pass share. They run one at a time, in order.
struct Scanning {
  Pass pass;
  const ElementFunction& function;
  const CallScope& scope;
  const Signature& state_signature;
  Element state;
};

struct ScanTask : BlockTask {
  ScanTask(Chunk chunk, std::shared_ptr<Scanning> scanning)
      : BlockTask(std::move(chunk)), scanning(std::move(scanning)) {}

  int64_t run() override {
    const Pass& pass = scanning->pass;
    const Block input = std::exchange(chunk.make, nullptr)();
    state_before = scanning->state;
    Results results(pass, chunk.start.position, input.rows);
    const Meter::Scope charged(pass.meter().get(), /*may_block=*/true);
    run_in(scanning->scope, [&] {
      for (int64_t row = 0; row < input.rows; ++row) step(input, row, results);
    });
    block = results.take();
    block.origins = input.origins;
    return block.nbytes();
  }

  void step(const Block& input, int64_t row, Results& results) const {
    if (const auto error = input.error_at(row)) return results.add_failure(error);
    Element output;
    try {
      if (scanning->pass.run->executor()->is_cancelled())
        throw data_error("the iterator is closed");
      const Element result =
          scanning->function(Element::tuple({scanning->state, input.element(row)}));
      if (result.structure().form() != Structure::Form::tuple || result.structure().size() != 2) {
        throw type_error("the result must be a tuple of the state and an element, not {}",
                         result.structure().to_string());
      }
      Element state = result[0];
      with_context("the state, whose first result is initial_state",
                   [&] { scanning->state_signature.conform(state); });
      scanning->state = std::move(state);
      output = result[1];
    } catch (...) {
      return results.add_failure(blame_current_exception(scanning->pass, chunk.start.position + row,
                                                         input.origin_at(row)));
    }
    results.add(output, input.origin_at(row));
  }

  std::shared_ptr<Scanning> scanning;
  Element state_before;
};

Transform scanning(const Element& initial_state, ElementFunction function,
                   const CallOptions& options, const std::string& arguments, bool is_opaque) {
  struct Shared {
    ElementFunction function;
    CallScope scope;
    Signature state_signature = Signature();
  };
  const std::shared_ptr<Shared> shared(new Shared{std::move(function), options.scope});
  const Element initial = initial_state.map(settle);
  shared->state_signature.observe(initial.spec());
  const auto open = [=](const Pass& pass) {
    Element state = pass.from.anchor && pass.from.anchor->carry
                        ? evaluate(decode_expression(pass.from.anchor->carry()))
                        : initial;
    state =
        Element(initial.structure(),
                state.structure() == initial.structure() ? state.leaves() : throw misfit_state());
    const auto own = std::make_shared<Scanning>(
        Scanning{pass, shared->function, shared->scope, shared->state_signature, state});
    const Pass input_pass{pass.run, pass.epoch, pass.from.input(), pass.end, {}, pass.node};
    CursorPtr input = read_ahead_cursor(input_pass, pass.node->op.inputs[0].open(input_pass),
                                        pass.window_options(0));
    WindowOptions in_order = pass.window_options(1);
    in_order.max_running = 1;
    return windowed_cursor(
        pass, pass.from.restart_position(), tasks_from<ScanTask>(std::move(input), 1024, own),
        in_order, [](BlockTask& task, int64_t position) {
          const auto carry = [before = static_cast<ScanTask&>(task).state_before] {
            return encode_expression(before);
          };
          return std::make_shared<Anchor>(Anchor{position, {}, {task.chunk.start}, carry});
        });
  };
  return [=](const Dataset& input) {
    return Dataset({
        .name = "scan",
        .arguments = fingerprint(initial) + arguments,
        .inputs = {input},
        .signature = std::make_shared<Signature>(options.output_signature),
        .cardinality = input.count(),
        .runs_user_code = is_opaque,
        .open = open,
        .needs_version = is_opaque && options.version.empty(),
    });
  };
}

}  // namespace

Transform scan(const Element& initial_state, ElementFunction function, const CallOptions& options) {
  return scanning(initial_state, std::move(function), options, "callable " + options.version, true);
}

Transform scan(const Element& initial_state, const Expr& expression) {
  const auto program = std::make_shared<const Program>(expression);
  if (!program->seeds().empty() || !program->store_uses().empty())
    throw argument_error("scan: put random ops and stores in a map before it");
  const auto function = [program](const Element& pair) -> Element {
    Effects effects(nullptr);
    return program
        ->run(pair.map([](const Value& value) { return Column::repeated(value, 1); }), 1, effects,
              {})
        .map([](const Column& column) { return column.row(0); });
  };
  return scanning(initial_state, function, {}, program->describe(), program->reads_files());
}

Element reduce(const Dataset& dataset, Element initial_state,
               const std::function<Element(const Element&, const Element&)>& function) {
  for (const Element& element : dataset) initial_state = function(initial_state, element);
  return initial_state;
}

}  // namespace feedmill
