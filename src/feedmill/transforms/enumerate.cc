#include "feedmill/transforms/enumerate.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"

namespace feedmill {

Transform enumerate(int64_t start) {
  const auto number = [=](const Pass& pass, const Block& good, int64_t position) {
    std::vector<int64_t> numbers = pass.written_positions(position, good.rows);
    for (int64_t& each : numbers) each = checked_add(each, start);
    return good.with_columns(
        Columns::tuple({DenseColumn::scalars(array_of(numbers)), good.columns}));
  };
  return [=](const Dataset& input) {
    Operator op = row_by_row("enumerate", std::to_string(start), input, number);
    op.spec = [](const ElementSpec& spec) {
      return ElementSpec::tuple({Spec::dense(DType::int64, {}), spec});
    };
    return Dataset(std::move(op));
  };
}

}  // namespace feedmill
