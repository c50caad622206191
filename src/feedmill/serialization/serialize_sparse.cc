#include "feedmill/ops/checks.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/sparse/stack.h"
#include "feedmill/serialization/sparse_batches.h"
#include "feedmill/serialization/tensor_proto.h"

namespace feedmill {
namespace {

constexpr int64_t kPartCount = 3;
constexpr std::array<size_t, kPartCount> kSerializedOrder = {kIndicesPart, 0, kDenseShapePart};
constexpr std::array<std::string_view, kPartCount> kPartNames = {"indices", "values",
                                                                 "dense_shape"};

/// What variants refer to. Part `p` of row `r` has the index `3r + p`.
struct SparseRows : Opaque {
  explicit SparseRows(Column column) : column(std::move(column)) {}
  Column column;
};

ElementSpec serialize_rule(const Op& op, const Spec& input, const Shape& leading) {
  const DType out_type = op.get<DType>("out_type");
  if (is_plain(out_type)) {
    throw argument_error("out_type must be string or variant, not {}", name_of(out_type));
  }
  if (out_type == DType::string && input.dtype == DType::variant) {
    throw type_error("variant values have no string form");
  }
  return Spec::dense(out_type, leading + Shape{kPartCount});
}

Array as_variants(const Column& column) {
  const auto holder = std::make_shared<const SparseRows>(column);
  ArrayBuilder out(DType::variant);
  for (int64_t index = 0; index < column.rows() * kPartCount; ++index)
    out.append_variant({holder, index});
  return out.finish();
}

Array as_strings(const Column& column) {
  constexpr int64_t kTypicalOverhead = 48;
  const int64_t rows = column.rows();
  ArrayBuilder out(DType::string, rows * kPartCount,
                   column.nbytes() + rows * (kTypicalOverhead + 8 * column.rank()));
  for (int64_t row = 0; row < rows; ++row) {
    for (const size_t part : kSerializedOrder) write_tensor_proto(column.parts[part], row, out);
  }
  return out.finish();
}

Array serialize_rows(const Op& op, const Column& column) {
  return op.get<DType>("out_type") == DType::variant ? as_variants(column) : as_strings(column);
}

/// Calls `read(item)`, and says in its errors which item it was.
template <class Read>
auto read_item(int64_t item, const Layout& groups, const Read& read) {
  try {
    return read(item);
  } catch (Error& error) {
    if (groups.rank() > 0) error.add_context(fmt::format("item {}", item));
    throw;
  }
}

Column from_variants(const Array& serialized, const Layout& groups, ItemCheck& check) {
  RowCollector rows;
  const auto read = [&](int64_t item) {
    const Variant* parts = serialized.data<Variant>() + item * kPartCount;
    const auto* source = dynamic_cast<const SparseRows*>(parts[0].holder.get());
    const int64_t row = parts[0].index / kPartCount;
    for (int64_t part = 0; part < kPartCount; ++part) {
      if (source == nullptr || parts[part].holder.get() != source ||
          parts[part].index != row * kPartCount + part) {
        throw data_error("the variants are not the three parts of one sparse tensor, in order");
      }
    }
    check(source->column.dtype(), source->column.rank());
    rows.add(source->column, row);
  };
  for (int64_t item = 0; item < groups.value_count(); ++item) read_item(item, groups, read);
  return rows.finish();
}

/// Reads tensors in string form into one column, and validates them.
class Reader {
 public:
  Reader(const Array& serialized, DType dtype, ItemCheck& check)
      : serialized_(serialized),
        check_(check),
        // The input's size bounds the output's, and pages that stay untouched cost nothing.
        parts_{ArrayBuilder(DType::int64, serialized.nbytes() / 8),
               ArrayBuilder(dtype, serialized.nbytes() / (8 + item_size(dtype))),
               ArrayBuilder(DType::int64, serialized.size())} {}

  /// Returns the item's number of entries.
  int64_t read(int64_t item) {
    const int64_t indices_before = parts_[0].size();
    const int64_t dims_before = parts_[2].size();
    const Shape indices = read_part(item, 0);
    const Shape values = read_part(item, 1);
    const Shape dense_shape = read_part(item, 2);
    if (dense_shape.rank() != 1) {
      throw data_error("dense_shape must be a vector, but has shape {}", to_string(dense_shape));
    }
    rank_ = dense_shape[0];
    check_(parts_[1].dtype(), rank_);
    check_sparse_shapes(indices, values, rank_);
    check_sparse_indices(parts_[0].data<int64_t>() + indices_before, values[0],
                         Dims(parts_[2].data<int64_t>() + dims_before, rank_));
    return values[0];
  }

  Column finish(const Layout& entries) {
    return Column::sparse({entries.with_inner_shape({rank_}), parts_[0].finish()},
                          {entries, parts_[1].finish()},
                          {Layout::uniform(entries.rows(), {rank_}), parts_[2].finish()});
  }

 private:
  Shape read_part(int64_t item, int64_t part) {
    const int64_t index = item * kPartCount + part;
    return with_context(kPartNames[part], [&] {
      return read_tensor_proto(serialized_.string_at(index), parts_[part]);
    });
  }

  const Array& serialized_;
  ItemCheck& check_;
  std::array<ArrayBuilder, kPartCount> parts_;
  int64_t rank_ = 0;
};

Column from_strings(const Array& serialized, const Layout& groups, DType dtype, ItemCheck& check) {
  Reader reader(serialized, dtype, check);
  return reader.finish(layout_of_lengths(groups.value_count(), [&](int64_t item) {
    return read_item(item, groups, [&](int64_t index) { return reader.read(index); });
  }));
}

ElementSpec deserialize_rule(const Op& op, Specs args) {
  const Spec& input = args[0];
  if (input.kind != Kind::dense || is_plain(input.dtype)) {
    throw type_error("the input must be dense strings or variants, but is {}", to_string(input));
  }
  if (input.rank() == 0 ||
      !are_compatible(input.shape->from_axis(input.rank() - 1), {kPartCount})) {
    throw argument_error("the input's last dimension must be 3, but it is {}", to_string(input));
  }
  if (op.get<DType>("dtype") == DType::variant && input.dtype == DType::string) {
    throw type_error("variant values have no string form");
  }
  return stacked_items_spec(op, input.shape->before_axis(input.rank() - 1));
}

/// The layout of the serialized tensors in each row: its shape without the last dimension.
Layout items_of(const Layout& serialized) {
  const int64_t last_axis = serialized.rank() - 1;
  LayoutBuilder shapes(last_axis);
  for (int64_t row = 0; row < serialized.rows(); ++row) {
    if (serialized.dim(row, last_axis) != kPartCount) {
      throw data_error("the input's last dimension must be 3, but its shape is {}",
                       to_string(serialized.shape(row)));
    }
    shapes.add(serialized.shape(row).before_axis(last_axis));
  }
  return shapes.finish();
}

Columns deserialize_kernel(const Call& call) {
  const DenseColumn input = call.args[0].stored().unrepeated();
  const Layout groups = items_of(input.layout);
  ItemCheck check(call.op, groups.rank());
  if (groups.value_count() == 0) return stack_sparse(check.no_items(), groups);
  const Column items = input.dtype() == DType::variant
                           ? from_variants(input.values, groups, check)
                           : from_strings(input.values, groups, call.op.get<DType>("dtype"), check);
  return groups.rank() == 0 ? items : stack_sparse(items, groups);
}

[[gnu::constructor(kDefineOps)]] void define_serialize_sparse_ops() {
  define_op(
      "io.serialize_sparse(sp_input, out_type: dtype = 'string')",
      "Three scalars: the indices, the values and the dense shape. As strings they are "
      "TensorFlow's, byte for byte, and as variants they copy nothing.",
      [](const Op& op, Specs args) {
        expect_kind(args[0], Kind::sparse, "sp_input");
        return serialize_rule(op, args[0], {});
      },
      [](const Call& call) -> Columns {
        return DenseColumn{Layout::uniform(call.rows, {kPartCount}),
                           serialize_rows(call.op, call.args[0])};
      });
  define_op(
      "io.serialize_many_sparse(sp_input, out_type: dtype = 'string')",
      "Shape [N, 3]: each of the N slices along the first dimension, serialized.",
      [](const Op& op, Specs args) {
        expect_kind(args[0], Kind::sparse, "sp_input");
        expect_min_rank(args[0], 1, "sp_input");
        return serialize_rule(op, args[0], args[0].shape->before_axis(1));
      },
      [](const Call& call) -> Columns {
        const Slices slices = slices_of(call.args[0]);
        return DenseColumn{slices.groups.with_inner_shape({kPartCount}),
                           serialize_rows(call.op, slices.rows)};
      });
  define_op(
      "io.deserialize_sparse(serialized_sparse: tensor[string], dtype: dtype, rank: int = None)",
      "Stacks input of shape [..., 3]: the leading dimensions, then the largest of the parts' "
      "shapes. `rank` is the result's. It is checked if given, and an empty batch needs it.",
      deserialize_rule, deserialize_kernel);
  define_op(
      "io.deserialize_many_sparse(serialized_sparse: tensor[string], dtype: dtype, rank: int = "
      "None)",
      "`deserialize_sparse` for input of shape [N, 3] alone.",
      [](const Op& op, Specs args) {
        expect_rank(args[0], 2, "serialized_sparse");
        return deserialize_rule(op, args);
      },
      deserialize_kernel);
}

}  // namespace
}  // namespace feedmill
