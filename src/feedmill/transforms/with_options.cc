#include "feedmill/transforms/with_options.h"

#include "feedmill/engine/node.h"
#include "feedmill/ops/checks.h"
#include "feedmill/runtime/thread_pool.h"

namespace feedmill {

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
    Operator op = Operator::tuning("with_options", input);
    op.options = options;
    return Dataset(std::move(op));
  };
}

}  // namespace feedmill
