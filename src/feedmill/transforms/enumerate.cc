#include "feedmill/transforms/enumerate.h"

#include "feedmill/engine/failures.h"
#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"

namespace feedmill {

Transform enumerate(int64_t start) {
  const auto number = [=](const Pass& pass, const Block& block, int64_t position) {
    return apply_to_good_rows(pass, block, position, 1, [&](const Block& good, int64_t first) {
      std::vector<int64_t> numbers = pass.written_positions(first, good.rows);
      for (int64_t& each : numbers) each = checked_add(each, start);
      return good.with_columns(
          Columns::tuple({DenseColumn::scalars(array_of(numbers)), good.columns}));
    });
  };
  return [=](const Dataset& input) {
    return Dataset({
        .name = "enumerate",
        .arguments = std::to_string(start),
        .inputs = {input},
        .spec =
            [](const ElementSpec& spec) {
              return ElementSpec::tuple({Spec::dense(DType::int64, {}), spec});
            },
        .cardinality = input.count(),
        .indexable = input.may_be_indexable(),
        .open =
            [=](const Pass& pass) {
              return mapped_cursor(pass, input.open(pass), std::bind_front(number, pass));
            },
        .fuses = true,
        .passes_share = true,
    });
  };
}

}  // namespace feedmill
