#include "feedmill/transforms/prefetch.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/checks.h"

namespace feedmill {

Transform prefetch(int64_t buffer_size) {
  with_context("prefetch", [&] { expect_at_least(buffer_size, -1, "buffer_size"); });
  return [=](const Dataset& input) {
    Operator op = Operator::tuning("prefetch", input);
    op.fuses = false;
    op.open = [=](const Pass& pass) {
      WindowOptions options = pass.window_options();
      options.rows_ahead = buffer_size;
      return read_ahead_cursor(pass, input.open(pass), std::move(options));
    };
    return Dataset(std::move(op));
  };
}

}  // namespace feedmill
