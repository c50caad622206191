#include "feedmill/transforms/shard.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/transforms/fixed_order.h"

namespace feedmill {

Transform shard(int64_t num_shards, int64_t index) {
  if (index < 0 || index >= num_shards)
    throw argument_error("shard: index must be from 0 to num_shards - 1, but they are {} and {}",
                         index, num_shards);
  const auto demands = std::bind_front(check_same_in_every_process, "shard");
  return [=](const Dataset& input) {
    demands(input);
    const Count own = input.count().then([=](int64_t all) {
      return all < 0 ? all : divide_rounding_up(std::max<int64_t>(all - index, 0), num_shards);
    });
    // Files are quickest read in order. Their index is worth it to spare the work that follows
    // them.
    const bool is_bare_stream = input.node().op.inputs.empty() && input.node().op.streams;
    const bool by_index = !is_bare_stream && input.is_indexable();
    const auto to_indices = [=](std::span<int64_t> positions) {
      for (int64_t& position : positions) position = position * num_shards + index;
    };
    const auto own_rows = [=](const Block& block, int64_t position) {
      // A failure may stand for the rest of a file, so every share hears of it.
      const auto is_kept = [&](int64_t row) {
        const std::exception_ptr error = block.failures.empty() ? nullptr : block.error_at(row);
        return (position + row) % num_shards == index || (error && error != left_out());
      };
      return select_rows(block, is_kept);
    };
    return Dataset({
        .name = "shard",
        .arguments = fmt::format("{} {}", num_shards, index),
        .inputs = {input},
        .cardinality = own,
        .indexable = input.may_be_indexable(),
        .open =
            [=](const Pass& pass) {
              if (by_index || pass.selection)
                return input.open(pass.selecting({own.find_out(), to_indices}));
              Pass in_order = pass.restarted_input();
              in_order.share = {index, 1, num_shards};
              return reshaping_cursor(pass, input.open(in_order), own_rows);
            },
        .fuses = by_index,
        .picks_indices = by_index,
        .passes_share = true,
        .takes_share = true,
        .fields_read = same_fields,
        .demands = demands,
    });
  };
}

}  // namespace feedmill
