#include "feedmill/transforms/tuning.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/checks.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {
namespace {

Operator pass_through(std::string name, const Dataset& input) {
  return {.name = std::move(name),
          .inputs = {input},
          .cardinality = input.cardinality(),
          .indexable = input.is_indexable(),
          .only_tunes = true,
          .open = [=](const Pass& pass) { return input.open(pass); }};
}

}  // namespace

Transform prefetch(int64_t buffer_size) {
  with_context("prefetch", [&] { expect_at_least(buffer_size, -1, "buffer_size"); });
  return [=](const Dataset& input) {
    Operator op = pass_through("prefetch", input);
    op.open = [=](const Pass& pass) {
      WindowOptions options = pass.window_options();
      options.rows_ahead = buffer_size;
      return read_ahead_cursor(pass, input.open(pass), std::move(options));
    };
    return Dataset(std::move(op));
  };
}

Transform with_options(const Options& options) {
  with_context("with_options", [&] {
    expect_at_least(options.threads.value_or(1), 1, "threads");
    if (options.threads > kMaxThreads) {
      throw argument_error("threads must be at most {}, not {}", kMaxThreads, *options.threads);
    }
    expect_at_least(options.memory_limit.value_or(0), 0, "memory_limit");
    expect_at_least(options.block_rows.value_or(1), 1, "block_rows");
  });
  return [=](const Dataset& input) {
    Operator op = pass_through("with_options", input);
    op.options = options;
    return Dataset(std::move(op));
  };
}

}  // namespace feedmill
