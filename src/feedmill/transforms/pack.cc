#include "feedmill/transforms/pack.h"

#include <algorithm>
#include <numeric>

#include "feedmill/ops/checks.h"
#include "feedmill/transforms/packers.h"
#include "feedmill/transforms/row_function.h"

namespace feedmill {
namespace {

/// Checks the fields, and gives each one's row length.
Shape row_lengths(const Nest<int64_t>& length, const ElementSpec& spec) {
  const Structure& structure = spec.structure();
  if (structure.form() != Structure::Form::dict || structure.size() == 0) {
    throw type_error("the elements must be dicts of sequences, not {}; map them to one first",
                     to_string(spec));
  }
  if (!length.structure().is_leaf()) {
    if (length.structure().form() != Structure::Form::dict)
      throw type_error("length must be a number or a dict");
    for (const std::string& key : length.structure().keys()) structure.index_of(key);
  }
  Shape lengths;
  for (const std::string& key : structure.keys()) {
    with_context(fmt::format("the field {}", quote(key)), [&] {
      const Spec field = spec[key].leaf();
      expect_kind(field, Kind::dense, "it");
      if (field.shape) expect_min_rank(field, 1, "it");
      lengths.push_back(length.structure().is_leaf() ? length.leaf() : with_context("length", [&] {
        return length[key].leaf();
      }));
    });
  }
  return lengths;
}

/// Each field as three.
template <class T, class Pack>
Nest<T> packed_fields(const Structure& structure, const Pack& pack_field) {
  std::vector<typename Nest<T>::Field> fields;
  for (size_t field = 0; field < structure.size(); ++field) {
    const std::string& key = structure.keys()[field];
    std::array<T, 3> parts = pack_field(field);
    fields.insert(
        fields.end(),
        {{key, parts[0]}, {key + "_segment_ids", parts[1]}, {key + "_positions", parts[2]}});
  }
  return Nest<T>::dict(std::move(fields));
}

ElementSpec packed_spec(const Nest<int64_t>& length, const PackOptions& options,
                        const ElementSpec& spec) {
  const Shape lengths = row_lengths(length, spec);
  if (options.mode == PackMode::concat && lengths != Shape::filled(lengths.rank(), lengths[0]))
    throw argument_error("to be cut together, all fields need the same length");
  return packed_fields<Spec>(spec.structure(), [&](size_t field) {
    Spec values = spec.leaves()[field];
    values.kind = Kind::dense;
    const int64_t size = lengths[static_cast<int64_t>(field)];
    if (values.shape) (*values.shape)[0] = size;
    return std::array{values, Spec::dense(DType::int32, {size}), Spec::dense(DType::int32, {size})};
  });
}

/// A row's numbers are, for each field, the length that is packed and that of the row it goes in.
Columns measure(const Nest<int64_t>& length, const PackOptions& options, const Columns& rows) {
  const ElementSpec spec = spec_of(rows);
  packed_spec(length, options, spec);
  const Shape limits = row_lengths(length, spec);
  const int64_t count = rows.leaves()[0].rows();
  ArrayBuilder numbers(DType::int64, count * (1 + 2 * limits.rank()));
  for (int64_t row = 0; row < count; ++row) {
    auto* out = numbers.extend<int64_t>(1 + 2 * limits.rank());
    out[0] = limits.rank();
    for (int64_t field = 0; field < limits.rank(); ++field) {
      int64_t own = rows.leaves()[field].stored().layout.dim(row, 0);
      if (options.mode == PackMode::concat) {
        if (field > 0 && own != out[1])
          throw data_error("to be cut together, the fields must be equally long, not {} and {}",
                           out[1], own);
      } else if (own > limits[field]) {
        if (options.overflow == Overflow::error) {
          throw data_error(
              "the field {} has length {}, and a row has {}; overflow can be truncate or drop",
              quote(rows.structure().keys()[field]), own, limits[field]);
        }
        if (options.overflow == Overflow::drop) out[0] = 0;
        own = limits[field];
      }
      out[1 + 2 * field] = own;
      out[2 + 2 * field] = limits[field];
    }
  }
  return beside_numbers(rows, numbers.finish(), count);
}

/// Reads the rows where they are, since one of them may fill very many groups.
std::array<Column, 3> pack_field(std::span<const Group> groups, size_t field, int64_t length) {
  const Group::Run& model = groups[0].runs[0];
  const DenseColumn& first = model.block->columns.leaves()[field].stored();
  const Shape inner = first.layout.shape(model.block->good_before(model.begin)).from_axis(1);
  const int64_t width = element_count(inner);
  const Layout places = Layout::uniform(std::ssize(groups), {length});
  const Layout layout = places.with_inner_shape(inner);
  const Array zero = Array::zero(first.dtype());
  ArrayBuilder values(first.dtype(), layout.value_count());
  Array segments = Array::allocate(DType::int32, places.value_count());
  Array positions = Array::allocate(DType::int32, places.value_count());
  auto* segment_out = segments.mutable_data<int32_t>();
  auto* position_out = positions.mutable_data<int32_t>();
  for (const Group& group : groups) {
    int64_t room = length;
    int64_t skipped = group.tag;
    int32_t segment = 0;
    for (const Group::Run& run : group.runs) {
      const DenseColumn& column = run.block->columns.leaves()[field].stored();
      for (int64_t row = run.block->good_before(run.begin), end = row + run.count; row < end;
           ++row, skipped = 0) {
        if (inner.rank() > 0 && column.layout.shape(row).from_axis(1) != inner) {
          throw data_error("the items have the shapes {} and {}", to_string(inner),
                           to_string(column.layout.shape(row).from_axis(1)));
        }
        const int64_t count = std::min(column.layout.dim(row, 0) - skipped, room);
        values.append(column.values, column.layout.begin(row) + skipped * width, count * width);
        segment_out = std::fill_n(segment_out, count, ++segment);
        std::iota(position_out, position_out + count, 0);
        position_out += count;
        room -= count;
      }
    }
    values.append_copies(zero, 0, room * width);
    segment_out = std::fill_n(segment_out, room, 0);
    position_out = std::fill_n(position_out, room, 0);
  }
  return {DenseColumn{layout, values.finish()}, DenseColumn{places, segments},
          DenseColumn{places, positions}};
}

}  // namespace

Transform pack(const Nest<int64_t>& length, const PackOptions& options) {
  with_context("pack", [&] {
    expect_at_least(options.buffer_size, 1, "buffer_size");
    for (const int64_t size : length.leaves()) {
      if (size < 1 || !std::in_range<int32_t>(size))
        throw argument_error("length must be from 1 to 2^31 - 1, not {}", size);
    }
  });
  const Collecting collecting{
      .measure = std::bind_front(measure, length, options),
      .start = [=](Dims fields, int64_t) { return make_packer(options, fields); },
      .combine =
          [=](std::span<const Group> groups) {
            const Columns& model = groups[0].runs[0].block->columns;
            const Shape lengths = row_lengths(length, spec_of(model));
            return packed_fields<Column>(model.structure(), [&](size_t field) {
              return pack_field(groups, field, lengths[static_cast<int64_t>(field)]);
            });
          },
  };
  const std::string arguments = fmt::format(
      "{} {} {} {}", length.structure().to_string([&](size_t leaf) {
        return std::to_string(length.leaves()[leaf]);
      }),
      static_cast<int>(options.mode), static_cast<int>(options.overflow), options.buffer_size);
  return [=](const Dataset& input) {
    return Dataset({.name = "pack",
                    .arguments = arguments,
                    .inputs = {input},
                    .spec = std::bind_front(packed_spec, length, options),
                    .reads_values = true,
                    .open = opener_of(collecting)});
  };
}

}  // namespace feedmill
