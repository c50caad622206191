#include "feedmill/ops/sparse/stack.h"

#include <algorithm>
#include <numeric>

#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/sparse/entries.h"
#include "feedmill/ops/sparse/index_kernels.h"
#include "feedmill/ops/sparse/order.h"
#include "feedmill/runtime/integers.h"
#include "feedmill/runtime/parallel.h"

namespace feedmill {
namespace {

/// Writes `count` indices, each with `prefix` in front, and returns the end of what it wrote.
int64_t* write_prefixed(const Shape& prefix, const int64_t* in, int64_t rank, int64_t count,
                        int64_t* out) {
  const Dims leading = prefix;
  for (int64_t i = 0; i < count; ++i) {
    for (const int64_t index : leading) *out++ = index;
    for (int64_t axis = 0; axis < rank; ++axis) *out++ = *in++;
  }
  return out;
}

void advance(Shape& index, const Shape& shape) {
  for (int64_t axis = index.rank() - 1; axis >= 0 && ++index[axis] == shape[axis]; --axis) {
    index[axis] = 0;
  }
}

DenseColumn stacked_dense_shapes(const DenseColumn& shapes, const Layout& groups, int64_t rank) {
  ArrayBuilder out(DType::int64, groups.rows() * (groups.rank() + rank));
  for (int64_t group = 0; group < groups.rows(); ++group) {
    for (const int64_t size : groups.shape(group)) out.append_int64(size);
    const int64_t count = groups.count(group);
    const int64_t distinct = shapes.layout.is_repeated() ? std::min<int64_t>(count, 1) : count;
    for (int64_t axis = 0; axis < rank; ++axis) {
      int64_t largest = 0;
      const auto* sizes = shapes.row_data<int64_t>(groups.begin(group)) + axis;
      for (int64_t i = 0; i < distinct; ++i) largest = std::max(largest, sizes[i * rank]);
      out.append_int64(largest);
    }
  }
  return {Layout::uniform(groups.rows(), {groups.rank() + rank}), out.finish()};
}

DenseColumn sliced_dense_shapes(const Column& column, int64_t slices) {
  const DenseColumn& shapes = column.dense_shape();
  const int64_t inner_rank = column.rank() - 1;
  if (column.rows() == 1 || shapes.layout.is_repeated()) {
    return {Layout::repeated(slices, {inner_rank}), shapes.values.slice(1, inner_rank)};
  }
  ArrayBuilder out(DType::int64, checked_multiply(slices, inner_rank));
  for (int64_t row = 0; row < column.rows(); ++row) {
    for (int64_t i = 0; i < column.length(row); ++i) {
      out.append(shapes.values, shapes.layout.begin(row) + 1, inner_rank);
    }
  }
  return {Layout::uniform(slices, {inner_rank}), out.finish()};
}

/// Groups a column's entries by slice, and takes the first axis off their indices.
struct Slicing {
  const Column& column;
  DenseColumn values = column.stored().unrepeated();
  int64_t rank = column.rank();
  Array indices = Array::allocate(DType::int64, values.values.size() * (rank - 1));

  /// For entries in row-major order, which stay where they are.
  void cut(int64_t* offsets) {
    *offsets = 0;
    for (int64_t row = 0; row < column.rows(); offsets += column.length(row++)) {
      const Entries entries = entries_of(column, row);
      const int64_t before = values.layout.begin(row);
      int64_t* const out = indices.mutable_data<int64_t>() + before * (rank - 1);
      parallel_for(column.length(row), entries.count * rank, [&](int64_t first, int64_t end) {
        int64_t entry = first_not_before(entries, 0, Dims(&first, 1));
        with_constant_rank(rank, [&, in = entries.indices, count = entries.count](auto size) {
          for (int64_t slice = first; slice < end; offsets[++slice] = before + entry) {
            for (; entry < count && in[entry * size] == slice; ++entry) {
              for (int64_t axis = 1; axis < size; ++axis)
                out[entry * (size - 1) + axis - 1] = in[entry * size + axis];
            }
          }
        });
      });
    }
  }

  /// A counting sort. While entries are placed, `offsets[s + 1]` is the next place in slice `s`.
  void sort(std::span<int64_t> offsets) {
    std::ranges::fill(offsets, 0);
    bool grouped = true;
    int64_t previous = 0;
    for_each_entry([&](int64_t /*entry*/, int64_t slice, const int64_t* /*inner*/) {
      ++offsets[slice + 2];
      grouped &= std::exchange(previous, slice) <= slice;
    });
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<Range> moves(grouped ? 0 : values.values.size());
    for_each_entry([&](int64_t entry, int64_t slice, const int64_t* inner) {
      const int64_t place = offsets[slice + 1]++;
      int64_t* out = indices.mutable_data<int64_t>() + place * (rank - 1);
      for (int64_t axis = 0; axis < rank - 1; ++axis) out[axis] = inner[axis];
      if (!grouped) moves[place] = {0, entry, 1};
    });
    if (!grouped) values.values = join(std::array{&std::as_const(values.values)}, moves);
  }

  template <class Visit>
  void for_each_entry(const Visit& visit) const {
    for (int64_t row = 0, first_slice = 0; row < column.rows();
         first_slice += column.length(row++)) {
      const auto* index = column.indices().row_data<int64_t>(row);
      const int64_t end = values.layout.begin(row + 1);
      for (int64_t entry = values.layout.begin(row); entry < end; ++entry, index += rank) {
        visit(entry, first_slice + index[0], index + 1);
      }
    }
  }
};

}  // namespace

Column stack_sparse(const Column& column, const Layout& groups) {
  const int64_t rank = column.rank();
  DenseColumn values = merge_rows(column.stored(), groups);
  Layout layout = values.layout.with_inner_shape({groups.rank() + rank});
  Array indices = Array::allocate(DType::int64, layout.value_count());
  auto* out = indices.mutable_data<int64_t>();
  const DenseColumn& given = column.indices();
  const bool makes_matrices = rank == 1 && groups.rank() == 1 && !given.layout.is_repeated() &&
                              !given.values.items().is_borrowed();
  for (int64_t group = 0; group < groups.rows(); ++group) {
    if (makes_matrices) {
      out = write_matrix_indices(given, groups.begin(group), groups.count(group), out);
      continue;
    }
    const Shape leading = groups.shape(group);
    Shape prefix = Shape::filled(leading.rank(), 0);
    for (int64_t i = 0, row = groups.begin(group); i < groups.count(group); ++i, ++row) {
      out = write_prefixed(prefix, column.indices().row_data<int64_t>(row), rank,
                           column.stored().layout.count(row), out);
      advance(prefix, leading);
    }
  }
  return Column::sparse({std::move(layout), std::move(indices)}, std::move(values),
                        stacked_dense_shapes(column.dense_shape(), groups, rank));
}

Column unstack_sparse(const Column& column) {
  int64_t slices = 0;
  bool is_ordered = true;
  for (int64_t row = 0; row < column.rows(); ++row) {
    slices = checked_add(slices, column.length(row));
    is_ordered = is_ordered && is_canonical(entries_of(column, row));
  }
  Array offset_array = with_context(fmt::format("slicing {} rows", slices), [&] {
    return Array::allocate(DType::int64, checked_add(slices, 2));
  });
  const std::span offsets(offset_array.mutable_data<int64_t>(), offset_array.size());
  Slicing slicing{column};
  is_ordered ? slicing.cut(offsets.data()) : slicing.sort(offsets);

  const Layout layout = Layout::from_offsets(offset_array.slice(0, slices + 1));
  Column result = Column::sparse(
      {layout.with_inner_shape({column.rank() - 1}), std::move(slicing.indices)},
      {layout, std::move(slicing.values.values)}, sliced_dense_shapes(column, slices));
  for (int64_t row = 0, slice = 0; !is_ordered && row < column.rows(); ++row) {
    for (int64_t i = 0; i < column.length(row); ++i, ++slice) {
      const Entries entries = entries_of(result, slice);
      if (entries.count > 1) check_no_repeats(entries, {i});
    }
  }
  return result;
}

Column empty_sparse_column(DType dtype, int64_t rank) {
  const Array no_integers = Array::allocate(DType::int64, 0);
  return Column::sparse({Layout::uniform(0, {0, rank}), no_integers},
                        {Layout::uniform(0, {0}), Array::zero(dtype).slice(0, 0)},
                        {Layout::uniform(0, {rank}), no_integers});
}

}  // namespace feedmill
