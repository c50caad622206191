#include "feedmill/sources/from_sparse_tensor_slices.h"

#include "feedmill/ops/array/stack.h"
#include "feedmill/sources/in_memory.h"

namespace feedmill {

Dataset from_sparse_tensor_slices(const SparseTensor& sparse_tensor) {
  const std::string name = "from_sparse_tensor_slices";
  return with_context(name, [&] {
    const Element whole = sparse_tensor;
    const int64_t rank = unstacked_spec(whole.spec()).leaf().rank();
    const Block slices = unstack_block(one_row(whole));
    const Column& rows = slices.columns.leaf();
    const auto spec = ElementSpec::tuple({Spec::dense(DType::int64, {kUnknown, rank}),
                                          Spec::dense(rows.dtype(), {kUnknown}),
                                          Spec::dense(DType::int64, {rank})});
    return from_block(
        name, whole, spec,
        {slices.rows, Columns::tuple({rows.indices(), rows.stored(), rows.dense_shape()})});
  });
}

}  // namespace feedmill
