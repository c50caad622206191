#include "feedmill/tensor/layout.h"

#include <algorithm>
#include <optional>

#include "feedmill/runtime/integers.h"
#include "feedmill/tensor/array_builder.h"
#include "feedmill/tensor/dense_size.h"

namespace feedmill {
namespace {

/// Whether all sources have the first one's dimensions from `axis` inward, in every row.
bool agree_from_axis(std::span<const Layout* const> sources, int64_t axis) {
  const Shape& first = sources[0]->common_shape();
  return std::all_of(sources.begin(), sources.end(), [&](const Layout* source) {
    return (axis == 0 ? source->is_uniform() : source->shares_inner_shape()) &&
           std::equal(first.begin() + axis, first.end(), source->common_shape().begin() + axis);
  });
}

constexpr size_t kOffsetsAhead = 32;

/// The offsets of single rows that are put end to end, and the values of each.
Array gather_rows(const int64_t* offsets, int64_t stride, std::span<const Range> rows,
                  std::vector<Range>& value_ranges) {
  Array joined = Array::allocate(DType::int64, std::ssize(rows) + 1);
  auto* out = joined.mutable_data<int64_t>();
  const int64_t base = offsets[0];
  int64_t total = *out++ = 0;
  value_ranges.resize(rows.size());
  for (size_t at = 0; at < rows.size(); ++at) {
    __builtin_prefetch(offsets + rows[std::min(at + kOffsetsAhead, rows.size() - 1)].begin);
    const int64_t* own = offsets + rows[at].begin;
    const int64_t length = own[1] - own[0];
    value_ranges[at].begin = (own[0] - base) * stride;
    value_ranges[at].count = length * stride;
    *out++ = total += length;
  }
  return joined;
}

}  // namespace

Layout Layout::uniform(int64_t rows, Shape shape) {
  Layout layout;
  layout.rows_ = rows;
  layout.stride_ = dense_size(shape);
  layout.shape_ = std::move(shape);
  checked_multiply(rows, layout.stride_);
  return layout;
}

Layout Layout::repeated(int64_t rows, Shape shape) {
  Layout layout = uniform(rows, std::move(shape));
  layout.repeated_ = true;
  return layout;
}

Layout Layout::from_offsets(Array offsets, const Shape& inner) {
  Layout layout;
  layout.rows_ = offsets.size() - 1;
  layout.shape_ = Shape{kUnknown} + inner;
  layout.stride_ = element_count(inner);
  layout.offset_array_ = std::move(offsets);
  layout.offsets_ = layout.offset_array_.data<int64_t>();
  if (checked_multiply(layout.offsets_[layout.rows_], layout.stride_) == 0 && inner.rank() > 0) {
    int64_t longest = 0;
    for (int64_t row = 0; row < layout.rows_; ++row)
      longest = std::max(longest, layout.dim(row, 0));
    dense_size(Shape{longest} + inner);
  }
  return layout;
}

Layout Layout::from_shapes(int64_t rows, int64_t rank, Dims dims) {
  if (rows == 0) return uniform(0, Shape::filled(rank, 0));
  Shape common(dims.first(rank));
  for (int64_t row = 1; row < rows; ++row) {
    for (int64_t axis = 0; axis < rank; ++axis) {
      if (dims[row * rank + axis] != dims[axis]) common[axis] = kUnknown;
    }
  }
  if (common.is_known()) return uniform(rows, std::move(common));

  const Shape inner = common.from_axis(1);
  const bool first_only = inner.is_known();
  Array offsets = Array::allocate(DType::int64, rows + 1);
  auto* out = offsets.mutable_data<int64_t>();
  out[0] = 0;
  for (int64_t row = 0; row < rows; ++row) {
    const Dims shape = dims.subspan(row * rank, rank);
    const int64_t size = dense_size(shape);
    out[row + 1] = checked_add(out[row], first_only ? shape[0] : size);
  }
  if (first_only) return from_offsets(std::move(offsets), inner);
  Layout layout = from_offsets(std::move(offsets));
  layout.shape_ = std::move(common);
  layout.shape_array_ = array_of(dims);
  layout.shapes_ = layout.shape_array_.data<int64_t>();
  return layout;
}

Shape Layout::shape(int64_t row) const {
  if (shapes_ != nullptr) return Shape(Dims(shapes_ + row * rank(), rank()));
  Shape shape = shape_;
  if (offsets_ != nullptr) shape[0] = dim(row, 0);
  return shape;
}

Layout Layout::slice(int64_t begin, int64_t count) const {
  Layout layout = *this;
  layout.rows_ = count;
  if (offsets_ != nullptr) {
    layout.offset_array_ = offset_array_.slice(begin, count + 1);
    layout.offsets_ += begin;
  }
  if (shapes_ != nullptr) {
    layout.shape_array_ = shape_array_.slice(begin * rank(), count * rank());
    layout.shapes_ += begin * rank();
  }
  return layout;
}

Layout Layout::with_inner_shape(const Shape& inner) const {
  if (is_uniform()) return uniform(rows_, Shape{shape_[0]} + inner);
  if (shares_inner_shape()) return from_offsets(offset_array_, inner);
  return layout_of_lengths(rows_, [&](int64_t row) { return dim(row, 0); }, inner);
}

Layout Layout::join(std::span<const Layout* const> sources, std::span<const Range> ranges,
                    std::vector<Range>& value_ranges) {
  const Layout& first = *sources[0];
  const bool is_uniform = agree_from_axis(sources, 0);
  int64_t rows = 0;
  for (const Range& range : ranges) rows += range.count;

  // A gather of single rows from one source, as in a full shuffle, needs just one pass.
  if (sources.size() == 1 && rows == std::ssize(ranges) && !is_uniform &&
      first.shares_inner_shape() &&
      std::ranges::all_of(ranges, [](const Range& range) { return range.count == 1; }))
    return from_offsets(gather_rows(first.offsets_, first.stride_, ranges, value_ranges),
                        first.shape_.from_axis(1));

  std::optional<Layout> joined;
  if (is_uniform) {
    joined = uniform(rows, first.shape_);
  } else if (agree_from_axis(sources, 1)) {
    Array offsets = Array::allocate(DType::int64, rows + 1);
    auto* out = offsets.mutable_data<int64_t>();
    int64_t total = *out++ = 0;
    for (size_t at = 0; at < ranges.size(); ++at) {
      const Range& ahead = ranges[std::min(at + kOffsetsAhead, ranges.size() - 1)];
      if (const int64_t* far = sources[ahead.source]->offsets_)
        __builtin_prefetch(far + ahead.begin);
      const auto [source, begin, count] = ranges[at];
      for (int64_t i = 0; i < count; ++i) *out++ = total += sources[source]->dim(begin + i, 0);
    }
    joined = from_offsets(std::move(offsets), first.shape_.from_axis(1));
  }

  value_ranges.reserve(ranges.size());
  for (const Range& range : ranges) {
    const Layout& source = *sources[range.source];
    if (source.repeated_) {
      value_ranges.insert(value_ranges.end(), range.count, {range.source, 0, source.stride_});
    } else {
      // Set field by field: a Range that is built on the stack and then copied stalls the store.
      Range& values = value_ranges.emplace_back();
      values.source = range.source;
      values.begin = source.begin(range.begin);
      values.count = source.begin(range.begin + range.count) - values.begin;
    }
  }
  if (joined) return *joined;

  LayoutBuilder shapes(first.rank());
  for (const Range& range : ranges) {
    const Layout& source = *sources[range.source];
    for (int64_t i = 0; i < range.count; ++i) shapes.add(source.shape(range.begin + i));
  }
  return shapes.finish();
}

}  // namespace feedmill
