#include "feedmill/tensor/column.h"

#include <algorithm>

namespace feedmill {

Column Column::sparse(DenseColumn indices, DenseColumn values, DenseColumn dense_shape) {
  Column column(std::move(values));
  column.kind = Kind::sparse;
  column.parts.reserve(3);
  column.parts.push_back(std::move(indices));
  column.parts.push_back(std::move(dense_shape));
  return column;
}

Column Column::repeated(const Value& value, int64_t rows) {
  std::vector<DenseColumn> parts;
  parts.reserve(value.parts().size());
  for (const Tensor& part : value.parts()) parts.push_back(DenseColumn::repeated(part, rows));
  return {value.kind(), std::move(parts)};
}

Column Column::of(std::span<const Value* const> values) {
  const Value& first = *values[0];
  std::vector<DenseColumn> parts;
  for (size_t part = 0; part < first.parts().size(); ++part) {
    LayoutBuilder shapes(first.parts()[part].rank());
    for (const Value* value : values) shapes.add(value->parts()[part].shape());
    DenseColumn column{shapes.finish(), first.parts()[part].values()};
    if (values.size() > 1) {
      ArrayBuilder all(column.dtype(), column.layout.value_count());
      for (const Value* value : values) all.append(value->parts()[part].values());
      column.values = all.finish();
    }
    parts.push_back(std::move(column));
  }
  return {first.kind(), std::move(parts)};
}

int64_t Column::rank() const {
  if (kind == Kind::sparse) return dense_shape().layout.dim(0, 0);
  return ragged_rank() + stored().layout.rank();
}

int64_t Column::length(int64_t row) const {
  if (kind == Kind::sparse) return dense_shape().integers(row)[0];
  if (ragged_rank() == 0) return stored().layout.dim(row, 0);
  return partition(0).layout.dim(row, 0) - (is_uniform(0) ? 0 : 1);
}

Spec Column::spec() const {
  if (kind == Kind::sparse) {
    const bool shared = dense_shape().layout.is_repeated();
    return Spec::sparse(
        dtype(), shared ? Shape(dense_shape().integers(0)) : Shape::filled(rank(), kUnknown));
  }
  const Shape& shape = stored().layout.common_shape();
  if (ragged_rank() == 0) return {kind, dtype(), shape};
  Shape outer{partition(0).layout.is_uniform() && rows() > 0 ? length(0) : kUnknown};
  for (int64_t level = 0; level < ragged_rank(); ++level) {
    outer.push_back(is_uniform(level) ? partition(level).layout.common_shape()[1] : kUnknown);
  }
  return Spec::ragged(dtype(), outer + shape.from_axis(1), ragged_rank());
}

bool Column::is_repeated() const {
  return std::all_of(parts.begin(), parts.end(),
                     [](const DenseColumn& part) { return part.layout.is_repeated(); });
}

int64_t Column::nbytes() const {
  int64_t bytes = 0;
  for (const DenseColumn& part : parts) bytes += part.values.nbytes() + part.layout.nbytes();
  return bytes;
}

Value Column::row(int64_t row) const {
  if (parts.size() == 1) return parts[0].row(row);
  Value::Parts tensors;
  tensors.reserve(parts.size());
  for (const DenseColumn& part : parts) tensors.push_back(part.row(row));
  return {kind, std::move(tensors)};
}

Column Column::slice(int64_t begin, int64_t count) const {
  std::vector<DenseColumn> sliced;
  sliced.reserve(parts.size());
  for (const DenseColumn& part : parts) sliced.push_back(part.slice(begin, count));
  return {kind, std::move(sliced)};
}

Column Column::with_stored(DenseColumn values) const {
  Column column(std::move(values));
  column.kind = kind;
  column.parts.insert(column.parts.end(), parts.begin() + 1, parts.end());
  return column;
}

Column join(std::span<const Column* const> sources, std::span<const Range> ranges) {
  std::vector<DenseColumn> parts;
  parts.reserve(sources[0]->parts.size());
  std::vector<const DenseColumn*> part_sources(sources.size());
  for (size_t part = 0; part < sources[0]->parts.size(); ++part) {
    for (size_t i = 0; i < sources.size(); ++i) part_sources[i] = &sources[i]->parts[part];
    parts.push_back(join(part_sources, ranges));
  }
  return {sources[0]->kind, std::move(parts)};
}

}  // namespace feedmill
