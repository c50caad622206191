#include "feedmill/transforms/scan.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/results.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/evaluate.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/serialization/saved_expression.h"
#include "feedmill/transforms/scan_program.h"

namespace feedmill {
namespace {

struct Scanning;

/// Gives the results for a block of rows that starts at a position, and moves the state on.
using ScanBlock = std::function<Block(Scanning& scanning, const Block& input, int64_t position)>;

/// What the tasks of one pass share. They run one at a time, in order.
struct Scanning {
  Pass pass;
  const ScanBlock& scan_block;
  const Signature& state_signature;
  Element state;
};

struct ScanTask : BlockTask {
  ScanTask(Chunk chunk, std::shared_ptr<Scanning> scanning)
      : BlockTask(std::move(chunk)), scanning(std::move(scanning)) {}

  int64_t run() override {
    const Block input = std::exchange(chunk.make, nullptr)();
    state_before = scanning->state;
    const Meter::Scope charged(scanning->pass.meter().get(), /*may_block=*/true);
    block = scanning->scan_block(*scanning, input, chunk.start.position);
    block.origins = input.origins;
    return block.nbytes();
  }

  std::shared_ptr<Scanning> scanning;
  Element state_before;
};

Element call_with_state(const ElementFunction& function, Scanning& scanning, Element row) {
  if (scanning.pass.run->executor()->is_cancelled()) throw data_error("the iterator is closed");
  const Element result = function(Element::tuple({scanning.state, std::move(row)}));
  if (result.structure().form() != Structure::Form::tuple || result.structure().size() != 2) {
    throw type_error("the result must be a tuple of the state and an element, not {}",
                     result.structure().to_string());
  }
  Element state = result[0];
  conform_state(state, scanning.state_signature);
  scanning.state = std::move(state);
  return result[1];
}

ScanBlock calling(ElementFunction function, CallScope scope) {
  return [function = std::move(function), scope = std::move(scope)](
             Scanning& scanning, const Block& input, int64_t position) {
    Results results(scanning.pass, position, input.rows);
    run_in(scope, [&] {
      for (int64_t row = 0; row < input.rows; ++row) {
        std::exception_ptr error = input.error_at(row);
        Element output;
        try {
          if (!error) output = call_with_state(function, scanning, input.element(row));
        } catch (...) {
          error = blame_current_exception(scanning.pass, position + row, input.origin_at(row));
        }
        error ? results.add_failure(error) : results.add(output, input.origin_at(row));
      }
    });
    return results.take();
  };
}

ScanBlock evaluating(const Expr& expression) {
  return [program = std::make_shared<const ScanProgram>(expression)](
             Scanning& scanning, const Block& input, int64_t position) {
    const Node& node = *scanning.pass.node;
    return apply_to_good_rows(scanning.pass, input, position, 1, [&](const Block& good, int64_t) {
      Element state = scanning.state;
      Columns results = program->run(state, scanning.state_signature, good);
      spec_for(node, results);
      node.op.signature->check(results);
      scanning.state = std::move(state);
      return good.with_columns(std::move(results));
    });
  };
}

Transform scanning(const Element& initial_state, ScanBlock scan_block, const CallOptions& options,
                   const std::string& arguments, bool is_opaque) {
  struct Shared {
    ScanBlock scan_block;
    Signature state_signature = Signature();
  };
  const std::shared_ptr<Shared> shared(new Shared{std::move(scan_block)});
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
        Scanning{pass, shared->scan_block, shared->state_signature, state});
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
  return scanning(initial_state, calling(std::move(function), options.scope), options,
                  "callable " + options.version, true);
}

Transform scan(const Element& initial_state, const Expr& expression) {
  const Program whole(expression);
  if (!whole.seeds().empty() || !whole.store_uses().empty())
    throw argument_error("scan: put random ops and stores in a map before it");
  return scanning(initial_state, evaluating(expression), {}, whole.describe(), whole.reads_files());
}

Element reduce(const Dataset& dataset, Element initial_state,
               const std::function<Element(const Element&, const Element&)>& function) {
  for (const Element& element : dataset) initial_state = function(initial_state, element);
  return initial_state;
}

}  // namespace feedmill
