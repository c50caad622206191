#include "feedmill/transforms/call_stage.h"

#include <oneapi/tbb/spin_mutex.h>

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/results.h"
#include "feedmill/engine/run.h"
#include "feedmill/engine/signature.h"
#include "feedmill/engine/stages.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

// Bounds how far one task overshoots when rows suddenly get slow or large.
constexpr int64_t kMaxRowsPerTask = 4096;
constexpr int kScaleOfSentBlocks = 32;
constexpr int64_t kLargeElementBytes = 256 << 10;

struct Callee {
  ElementFunction function;
  CallOptions options;
  Keep keep;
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

/// Calls the function on each row of a chunk. Its results so far may be taken at any time.
struct CallTask : Task {
  CallTask(Chunk chunk, Pass pass, const Callee* callee)
      : chunk(std::move(chunk)), pass(std::move(pass)), callee(*callee) {}

  int64_t rows() const override { return chunk.rows; }

  int64_t run() override {
    input = std::exchange(chunk.make, nullptr)();
    const int64_t input_bytes = input.nbytes();

    const Executor& executor = *pass.run->executor();
    const Meter::Scope charged(pass.meter().get(), /*may_block=*/true);
    run_in(callee.options.scope, [&] {
      const ElementFunction function = callee.options.start_block ? start_block() : callee.function;
      const auto* in_place = function.target<InPlaceFunction>();
      Element argument;
      Element last;
      for (int64_t row = 0; row < input.rows && !executor.is_cancelled(); ++row) {
        if (in_place != nullptr) {
          call(row, argument, [&]() -> Element& { return in_place->write(argument, last), last; });
        } else {
          call(row, argument, [&] { return function(argument); });
        }
      }
    });
    const std::lock_guard lock(mutex);
    return input_bytes + taken_bytes + results.nbytes();
  }

  /// Why there is no call for a row, or null.
  std::exception_ptr excuse(int64_t row) const {
    if (!input.failures.empty()) {
      if (std::exception_ptr error = input.error_at(row)) return error;
    }
    return pass.share.contains(chunk.start.position + row) ? nullptr : left_out();
  }

  ElementFunction start_block() const {
    std::vector<Element> elements;
    for (int64_t row = 0; row < input.rows; ++row) {
      if (!excuse(row)) elements.push_back(input.element(row));
    }
    return elements.empty() ? nullptr : callee.options.start_block(elements);
  }

  template <class Function>
  void call(int64_t row, Element& argument, const Function& function) {
    std::exception_ptr error = excuse(row);
    const Origin* origin = input.origin_at(row);
    std::unique_lock lock(mutex, std::defer_lock);
    try {
      if (!error) {
        input.read_into(argument, row);
        // A large element comes alone. As the only owner of its memory, it need not be copied.
        if (input.rows == 1 && argument.nbytes() >= kLargeElementBytes &&
            callee.keep != Keep::input_and_result)
          input.columns = {};
        auto&& result = function();
        lock.lock();
        return results.add(result, origin);
      }
    } catch (...) {
      if (lock) throw;
      error = blame_current_exception(pass, chunk.start.position + row, origin);
    }
    lock.lock();
    results.add_failure(std::move(error));
  }

  Block take_results() {
    const std::lock_guard lock(mutex);
    taken_bytes += results.nbytes();
    Block block = results.take();
    if (block.rows == 0) return block;
    const Block inputs =
        input.slice(std::exchange(taken_rows, taken_rows + block.rows), block.rows);
    block.origins = inputs.origins;
    if (callee.keep == Keep::input_and_result) block.columns = beside_inputs(inputs, block);
    return block;
  }

  Chunk chunk;
  Pass pass;
  const Callee& callee;
  Block input;

  tbb::spin_mutex mutex;  // For those below. It is taken for each row.
  Results results{pass, chunk.start.position, chunk.rows};
  int64_t taken_rows = 0;
  int64_t taken_bytes = 0;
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
    while (held_.is_empty()) {
      auto done = window_.take<CallTask>();
      if (done.is_end()) return NoValue::end;
      // One slow call must not hold back the results before it.
      const auto task = done ? *done : std::static_pointer_cast<CallTask>(window_.overdue_head());
      if (!task) return NoValue::pending;
      held_ = HeldBlock(task->take_results());
      start_ = task->chunk.start;
      if (!done && held_.is_empty()) return NoValue::pending;
    }
    return Chunk::of(held_.take(max_rows), start_);
  }

  Window window_;
  HeldBlock held_;
  Checkpoint start_;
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
  const auto callee = std::make_shared<Callee>(Callee{std::move(function), options, keep});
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
