#include "feedmill/sources/in_memory.h"

#include "feedmill/engine/node.h"
#include "feedmill/engine/stages.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/math/cast.h"

namespace feedmill {
namespace {

// Enough to tell other data from the same, without reading all of a memory-mapped file.
constexpr int64_t kFingerprintSample = 4096;

/// Sparse indices are most of what a shuffle fetches from memory, and mostly fit in half the bytes.
void narrow_indices(Column& column) {
  if (column.kind != Kind::sparse || column.indices().layout.is_repeated()) return;
  const auto fits = [](int64_t size) { return std::in_range<int32_t>(size); };
  Array& indices = column.parts[kIndicesPart].values;
  if (std::ranges::all_of(integers_of(column.dense_shape().values), fits))
    indices = cast_values(std::move(indices), DType::int32);
}

Block with_wide_indices(Block block) {
  for (Column& column : block.columns.leaves()) {
    if (column.kind != Kind::sparse) continue;
    Array& indices = column.parts[kIndicesPart].values;
    indices = cast_values(std::move(indices), DType::int64);
  }
  return block;
}

}  // namespace

Operator source_of(std::string name, ElementSpec spec, Block rows) {
  rows.exclusive = false;
  const auto all = std::make_shared<const Block>(std::move(rows));
  return {
      .name = std::move(name),
      .spec = [spec = std::move(spec)](const ElementSpec&) { return spec; },
      .cardinality = all->rows,
      .indexable = true,
      .open =
          [=](const Pass& pass) {
            const auto block = pass.wanted_fields()
                                   ? std::make_shared<const Block>(all->with_columns(
                                         only_fields(all->columns, pass.wanted_fields())))
                                   : all;
            return indexed_cursor(pass, block->rows, [block](std::span<const Range> ranges) {
              return with_wide_indices(ranges.size() == 1
                                           ? block->slice(ranges[0].begin, ranges[0].count)
                                           : join(*block, ranges));
            });
          },
      .fields_read = same_fields,
  };
}

Dataset from_block(std::string name, const Element& origin, ElementSpec spec, Block rows) {
  for (Column& column : rows.columns.leaves()) narrow_indices(column);
  Operator op = source_of(std::move(name), std::move(spec), std::move(rows));
  op.arguments = fingerprint(origin, kFingerprintSample);
  op.content = [origin] { return fingerprint(origin); };
  op.needs_version = std::ranges::any_of(
      origin.leaves(), [](const Value& value) { return value.dtype() == DType::variant; });
  return Dataset(std::move(op));
}

Block one_row(const Element& element) {
  return {1, element.map([](const Value& value) { return Column::repeated(value, 1); })};
}

}  // namespace feedmill
