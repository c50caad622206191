#include "feedmill/transforms/padded_batch.h"

#include "feedmill/transforms/expression_stage.h"
#include "feedmill/transforms/grouping.h"

namespace feedmill {
namespace {

Dataset padded(std::string name, const Dataset& input, int64_t batch_size,
               const PaddedBatchOptions& options) {
  const Padding& padding = options.padding;
  return grouped(input, {std::move(name), describe(padding), batch_size, options.drop_remainder,
                         [=](const ElementSpec& spec, int64_t size) {
                           return padded_spec(padding, spec, size);
                         },
                         [=](const Columns& rows, const Layout& groups) {
                           return pad_groups(padding, rows, groups);
                         }});
}

}  // namespace

Transform padded_batch(int64_t batch_size, const PaddedBatchOptions& options) {
  return [=](const Dataset& input) { return padded("padded_batch", input, batch_size, options); };
}

Transform sparse_batch(int64_t batch_size, const Shape& row_shape) {
  return [=](const Dataset& input) {
    const Dataset sparse = expression_stage(
        "sparse_batch", input, Expr::apply(Op("SparseTensor.from_sequence"), {element()}),
        Keep::result_for_next);
    return padded("sparse_batch", sparse, batch_size, {{row_shape}});
  };
}

}  // namespace feedmill
