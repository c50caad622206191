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
    const int64_t all = input.cardinality();
    const int64_t own =
        all < 0 ? all : divide_rounding_up(std::max<int64_t>(all - index, 0), num_shards);
    const auto to_indices = [=](std::span<int64_t> positions) {
      for (int64_t& position : positions) position = position * num_shards + index;
    };
    const auto own_rows = [=](Block block, int64_t position) {
      return share_of(std::move(block),
                      [&](int64_t row) { return (position + row) % num_shards == index; });
    };
    return Dataset({
        .name = "shard",
        .arguments = fmt::format("{} {}", num_shards, index),
        .inputs = {input},
        .cardinality = own,
        .indexable = input.is_indexable(),
        .open =
            [=](const Pass& pass) {
              return input.is_indexable()
                         ? input.open(pass.selecting({own, to_indices}))
                         : reshaping_cursor(pass, input.open(pass.restarted_input()), own_rows);
            },
        .fuses = input.is_indexable(),
        .picks_indices = input.is_indexable(),
        .fields_read = same_fields,
        .demands = demands,
    });
  };
}

}  // namespace feedmill
