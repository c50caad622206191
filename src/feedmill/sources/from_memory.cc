#include "feedmill/sources/from_memory.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"

namespace feedmill {
namespace {

// Enough to tell other data from the same, without reading all of a memory-mapped file.
constexpr int64_t kFingerprintSample = 4096;

Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows) {
  const auto block = std::make_shared<const Block>(std::move(rows));
  const auto gather = [block](std::span<const Range> ranges) {
    return ranges.size() == 1 ? block->slice(ranges[0].begin, ranges[0].count)
                              : join(*block, ranges);
  };
  return Dataset({
      .name = std::move(name),
      .arguments = fingerprint(origin, kFingerprintSample),
      .spec = [spec = std::move(spec)](const ElementSpec&) { return spec; },
      .cardinality = block->rows,
      .indexable = true,
      .open = [=](const Pass& pass) { return indexed_cursor(pass, block->rows, gather); },
  });
}

Block one_row(const Element& element) {
  return {1, element.map([](const Value& value) { return Column::repeated(value, 1); })};
}

}  // namespace

Dataset from_tensors(const Element& tensors) {
  const Element settled = tensors.map(settle);
  return from_block("from_tensors", settled, settled.spec(), one_row(settled));
}

Dataset from_tensor_slices(const Element& tensors) {
  const std::string name = "from_tensor_slices";
  return with_context(name, [&] {
    const Element settled = tensors.map(settle);
    const ElementSpec spec = unstacked_spec(settled.spec());
    return from_block(name, settled, spec, unstack_block(one_row(settled)));
  });
}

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
