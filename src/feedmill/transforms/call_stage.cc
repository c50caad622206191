#include "feedmill/transforms/call_stage.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

// Bounds how far one task overshoots when rows suddenly get slow or large.
constexpr int64_t kMaxRowsPerTask = 1024;
constexpr int kScaleOfSentBlocks = 32;

struct Callee {
  ElementFunction function;
  CallOptions options;
  Keep keep;
  std::shared_ptr<Signature> signature;
};

/// The good rows of `results`, each beside its row of `inputs`.
Columns beside_inputs(const Block& inputs, const Block& results) {
  if (results.good_rows() == 0) return {};
  if (results.failures.empty()) return Columns::tuple({inputs.columns, results.columns});
  std::vector<Range> good;
  for (int64_t row = 0; row < results.rows; ++row) {
    if (!results.error_at(row)) good.push_back({0, row, 1});
  }
  return Columns::tuple({join(inputs, good).columns, results.columns});
}

/// Calls the function on each row of a chunk. The rows below `finished` may be read at any time.
struct CallTask : Task {
  CallTask(Chunk chunk, Pass pass, const Callee* callee)
      : chunk(std::move(chunk)), pass(std::move(pass)), callee(*callee) {}

  int64_t rows() const override { return chunk.rows; }
  int64_t end() const { return chunk.start.position + chunk.rows; }

  int64_t run() override {
    input = std::exchange(chunk.make, nullptr)();
    outcomes.resize(input.rows);
    int64_t bytes = input.nbytes() + input.rows * static_cast<int64_t>(sizeof(Outcome));
    const Executor& executor = *pass.run->executor();
    const Meter::Scope charged(pass.meter().get(), /*may_block=*/true);
    run_in(callee.options.scope, [&] {
      const ElementFunction function = callee.options.start_block ? start_block() : callee.function;
      Element argument;
      for (int64_t row = 0; row < input.rows && !executor.is_cancelled(); ++row) {
        call(function, row, argument, outcomes[row]);
        bytes += outcomes[row].element.nbytes();
        finished.store(row + 1, std::memory_order_release);
      }
    });
    return bytes;
  }

  /// Why there is no call for a row, or null.
  std::exception_ptr excuse(int64_t row) const {
    const std::exception_ptr error = input.failures.empty() ? nullptr : input.error_at(row);
    return error || pass.share.contains(chunk.start.position + row) ? error : left_out();
  }

  ElementFunction start_block() const {
    std::vector<Element> elements;
    for (int64_t row = 0; row < input.rows; ++row) {
      if (!excuse(row)) elements.push_back(input.element(row));
    }
    return elements.empty() ? nullptr : callee.options.start_block(elements);
  }

  void call(const ElementFunction& function, int64_t row, Element& argument,
            Outcome& outcome) const {
    outcome.error = excuse(row);
    try {
      if (outcome.error) return;
      input.read_into(argument, row);
      outcome.element = function(argument);
    } catch (...) {
      outcome.error =
          blame_current_exception(pass, chunk.start.position + row, input.origin_at(row));
    }
  }

  Block pack(int64_t begin, int64_t count) {
    const Block inputs = input.slice(begin, count);
    Block block =
        callee.signature->pack(std::span(outcomes).subspan(begin, count), pass,
                               chunk.start.position + begin, inputs.origins.data<Origin>());
    block.origins = inputs.origins;
    if (callee.keep == Keep::input_and_result) block.columns = beside_inputs(inputs, block);
    return block;
  }

  Chunk chunk;
  Pass pass;
  const Callee& callee;
  Block input;
  std::vector<Outcome> outcomes;
  std::atomic<int64_t> finished = 0;
};

class CallCursor : public Cursor {
 public:
  CallCursor(const Pass& pass, CursorPtr input, const Callee& callee, WindowOptions options)
      : Cursor(pass),
        window_(pass.run->executor(),
                tasks_from<CallTask>(std::move(input), kMaxRowsPerTask, pass, &callee),
                std::move(options)) {}

 private:
  Poll<Chunk> produce(int64_t max_rows) override {
    // A task whose rows were all given while it was overdue is passed over.
    while (!done_task_ || position() == done_task_->end()) {
      done_task_.reset();
      auto task = window_.take<CallTask>();
      if (task.is_end()) return NoValue::end;
      if (!task) break;
      done_task_ = std::move(*task);
    }
    // One slow call must not hold back the results before it.
    auto task =
        done_task_ ? done_task_ : std::static_pointer_cast<CallTask>(window_.overdue_head());
    if (!task) return NoValue::pending;
    const int64_t begin = position() - task->chunk.start.position;
    const int64_t finished = task->finished.load(std::memory_order_acquire);
    const int64_t rows = std::min(max_rows, finished - begin);
    if (rows == 0) return NoValue::pending;
    task->callee.signature->observe(std::span(task->outcomes).subspan(begin, rows));
    return Chunk{rows, task->chunk.start, [=] { return task->pack(begin, rows); }};
  }

  Window window_;
  std::shared_ptr<CallTask> done_task_;
};

CursorPtr open_calls(const Pass& pass, const Dataset& input, const Callee& callee) {
  CursorPtr cursor = input.open(pass);
  WindowOptions options = pass.window_options(1);
  if (callee.options.start_block) options.task_scale = kScaleOfSentBlocks;
  if (callee.options.num_parallel_calls != autotune) {
    // The limit is on the calls alone, so the stages before get tasks of their own.
    cursor = read_ahead_cursor(pass, std::move(cursor), pass.window_options(0));
    options.max_running = callee.options.num_parallel_calls;
  }
  return std::make_unique<CallCursor>(pass, std::move(cursor), callee, std::move(options));
}

}  // namespace

Dataset call_stage(const std::string& name, const Dataset& input, ElementFunction function,
                   const CallOptions& options, Keep keep) {
  const int64_t calls = options.num_parallel_calls;
  if (calls != autotune && (calls < 1 || calls > kMaxThreads)) {
    throw argument_error("{}: num_parallel_calls must be AUTOTUNE or from 1 to {}, not {}", name,
                         kMaxThreads, calls);
  }
  const auto signature = std::make_shared<Signature>(options.output_signature);
  const auto callee =
      std::make_shared<Callee>(Callee{std::move(function), options, keep, signature});
  Operator op{
      .name = name,
      .arguments = "callable " + options.version,
      .inputs = {input},
      .signature = signature,
      .cardinality = input.count(),
      .indexable = input.may_be_indexable(),
      .runs_user_code = true,
      .min_threads = calls,
      .open = [=](const Pass& pass) { return open_calls(pass, input, *callee); },
      .is_helper = keep != Keep::result,
      .needs_version = options.version.empty(),
      .passes_share = true,
  };
  if (keep == Keep::input_and_result) {
    op.spec = [signature](const ElementSpec& spec) -> std::optional<ElementSpec> {
      if (signature->declared()) return ElementSpec::tuple({spec, *signature->declared()});
      if (signature->is_fixed()) return ElementSpec::tuple({spec, signature->fixed()});
      return std::nullopt;
    };
  }
  return Dataset(std::move(op));
}

}  // namespace feedmill
