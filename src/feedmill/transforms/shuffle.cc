#include "feedmill/transforms/shuffle.h"

#include "feedmill/engine/node.h"
#include "feedmill/ops/random/permutation.h"
#include "feedmill/transforms/streaming_shuffle.h"

namespace feedmill {
namespace {

void check(const ShuffleOptions& options, const Dataset& input) {
  if (options.buffer_size && *options.buffer_size < 1) {
    throw argument_error("shuffle: buffer_size must be at least 1, not {}", *options.buffer_size);
  }
  if (options.buffer_size || input.is_indexable()) return;
  const Node* culprit = &input.node();
  while (!culprit->op.inputs.empty() && !culprit->op.inputs[0].is_indexable()) {
    culprit = &culprit->op.inputs[0].node();
  }
  throw argument_error(
      "shuffle: without buffer_size the input must be indexable, and {} is not{}; give a "
      "buffer_size",
      culprit->op.name,
      culprit->op.files.empty() ? "" : " (only plain, local files of records or lines are)");
}

CursorPtr open_shuffled(const Pass& pass, const Dataset& input, const ShuffleOptions& options) {
  const uint64_t epoch = options.reshuffle_each_iteration ? pass.epoch : 0;
  if (options.buffer_size == 1) return input.open(pass);
  if (options.buffer_size) {
    return streaming_shuffle(pass, input, *options.buffer_size,
                             RandomStream(pass.seeds()[0], Purpose::streaming_shuffle, epoch));
  }
  const int64_t size = input.count().find_out();
  if (size < 0) throw data_error("shuffle: the input is no longer indexable");
  const Permutation order(size, {pass.seeds()[0], Purpose::exact_shuffle, epoch});
  return input.open(
      pass.selecting({size, [order](std::span<int64_t> positions) { order.apply(positions); }}));
}

}  // namespace

Transform shuffle(const ShuffleOptions& options) {
  return [=](const Dataset& input) {
    check(options, input);
    const Seed seed = Seed::given_or_drawn(options.seed);
    return Dataset({
        .name = "shuffle",
        .arguments = fmt::format("{} {} {}", options.buffer_size.value_or(0), seed.describe(),
                                 options.reshuffle_each_iteration),
        .inputs = {input},
        .cardinality = input.count(),
        .indexable = !options.buffer_size,
        .seeds = {seed},
        .reshuffles = options.reshuffle_each_iteration,
        .open = [=](const Pass& pass) { return open_shuffled(pass, input, options); },
        .fuses = !options.buffer_size,
        .picks_indices = !options.buffer_size,
        .passes_share = true,
        .fields_read = same_fields,
    });
  };
}

}  // namespace feedmill
