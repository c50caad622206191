// What values of every kind can be asked.

#include "feedmill/ops/checks.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/tree.h"
#include "feedmill/tensor/partition.h"

namespace feedmill {
namespace {

Spec counts_spec(const Op& op, Shape shape) {
  Spec result = Spec::dense(op.get<DType>("out_type"), std::move(shape));
  expect_integers(result, "out_type");
  return result;
}

/// `append(row, out)` appends the int64 numbers of one row.
Kernel counts_kernel(
    const std::function<void(const Column& x, int64_t row, ArrayBuilder& out)>& append) {
  return [=](const Call& call) -> Columns {
    const Spec& result = call.result.leaf();
    Layout layout = Layout::uniform(call.rows, *result.shape);
    ArrayBuilder counts(DType::int64, layout.value_count());
    for (int64_t row = 0; row < call.rows; ++row) append(call.args[0], row, counts);
    const Value all = convert(Tensor(counts.finish(), {layout.value_count()}), result.dtype);
    return DenseColumn{std::move(layout), all.dense().values()};
  };
}

void append_size(const Column& x, int64_t row, ArrayBuilder& out) {
  out.append_int64(x.kind == Kind::sparse ? element_count(x.dense_shape().integers(row))
                                          : x.stored().layout.count(row));
}

void append_shape(const Column& x, int64_t row, ArrayBuilder& out) {
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    out.append_int64(x.kind == Kind::sparse ? x.dense_shape().integers(row)[axis]
                                            : x.stored().layout.dim(row, axis));
  }
}

ElementSpec shape_rule(const Op& op, Specs args) {
  if (args[0].kind == Kind::ragged) {
    throw type_error(
        "a ragged value has no one shape; use bounding_shape, nrows or RaggedTensorDynamicShape");
  }
  return counts_spec(op, {args[0].rank()});
}

ElementSpec bounding_rule(const Op& op, Specs args) {
  expect_not_sparse(args[0], "the value");
  const auto* axis = op.find<int64_t>("axis");
  if (axis != nullptr) normalize_axis(*axis, args[0].rank());
  return counts_spec(op, axis != nullptr ? Shape() : Shape{args[0].rank()});
}

Columns bounding_shape(const Call& call) {
  const Frame frame = frame_of(call.args[0]);
  const auto* only = call.op.find<int64_t>("axis");
  return counts_kernel([&](const Column&, int64_t row, ArrayBuilder& out) {
    if (only != nullptr)
      return out.append_int64(frame.bound(normalize_axis(*only, frame.rank()), row));
    for (int64_t axis = 0; axis < frame.rank(); ++axis) out.append_int64(frame.bound(axis, row));
  })(call);
}

void expect_structure(const Spec& spec) {
  if (spec.kind == Kind::dense)
    throw type_error("the value must be sparse or ragged, but is {}", to_string(spec));
}

/// The value without its `levels` outermost partitions; for a sparse one, its entries.
Spec inner_spec(const Spec& spec, int64_t levels) {
  expect_structure(spec);
  if (spec.kind == Kind::sparse) return Spec::dense(spec.dtype, {kUnknown});
  return Spec::with_ragged_rank(spec.dtype, spec.shape->replacing(0, levels + 1, {kUnknown}),
                                spec.ragged_rank - levels);
}

Column inner_column(Column x, int64_t levels) {
  if (x.kind == Kind::sparse || levels == x.ragged_rank()) return std::move(x.parts[0]);
  x.parts.erase(x.parts.begin() + 1, x.parts.begin() + 1 + levels);
  return x;
}

void check_as_many(int64_t given, int64_t old) {
  if (given != old) throw data_error("there are {} new values for {} old ones", given, old);
}

/// Puts the parts that give `old` its structure, all or just the outermost, around those of values.
template <class Parts>
void wrap_in_outer_parts(Parts& values, const Parts& old, bool keeps_all) {
  values.insert(values.begin() + 1, old.begin() + 1, keeps_all ? old.end() : old.begin() + 2);
}

void define_inner(const std::string& name, bool is_flat, std::string_view what) {
  define_op(
      fmt::format("{}(self)", name), what,
      [=](const Op&, Specs args) -> ElementSpec {
        return inner_spec(args[0], is_flat ? args[0].ragged_rank : 1);
      },
      [=](const Call& call) -> Columns {
        const int64_t levels = is_flat ? call.args[0].ragged_rank() : 1;
        return inner_column(std::move(call.args[0]), levels);
      });
  const auto rule = [=](const Op&, Specs args) -> ElementSpec {
    const Spec& x = args[0];
    expect_structure(x);
    expect_not_sparse(args[1], "the new values");
    expect_min_rank(args[1], 1, "the new values");
    if (x.kind == Kind::sparse) {
      expect_rank(args[1], 1, "the new values");
      return with_dtype(x, args[1].dtype);
    }
    const int64_t levels = is_flat ? x.ragged_rank : 1;
    return Spec::ragged(args[1].dtype,
                        args[1].shape->replacing(0, 1, x.shape->before_axis(levels + 1)),
                        levels + args[1].ragged_rank);
  };
  const auto kernel = [=](const Call& call) -> Columns {
    const Column& x = call.args[0];
    Column& values = call.args[1];
    const Column old = inner_column(x, is_flat ? x.ragged_rank() : 1);
    for (int64_t row = 0; row < call.rows; ++row)
      check_as_many(values.length(row), old.length(row));
    wrap_in_outer_parts(values.parts, x.parts, is_flat || x.kind == Kind::sparse);
    values.kind = x.kind;
    return std::move(values);
  };
  define_op(fmt::format("with_{}(self, new_values)", name),
            fmt::format("With as many other `{}`, of any dtype.", name), rule, kernel)
      .on_values = [=](const Op&, Values args) -> Element {
    const Value::Parts& old = args[0].parts();
    const bool keeps_all = is_flat || args[0].kind() == Kind::sparse || old.size() == 2;
    Value::Parts parts;
    parts.reserve(args[1].parts().size() + old.size() - 1);
    parts.insert(parts.end(), args[1].parts().begin(), args[1].parts().end());
    check_as_many(parts.size() > 1 ? row_count(parts[1]) : parts[0].shape()[0],
                  keeps_all ? old[0].shape()[0] : row_count(old[2]));
    wrap_in_outer_parts(parts, old, keeps_all);
    return Value(args[0].kind(), std::move(parts));
  };
}

[[gnu::constructor(kDefineOps)]] void define_array_members_ops() {
  define_op(
      "size(input, out_type: dtype = 'int32')",
      "The number of values; for a sparse value, that of its dense form.",
      [](const Op& op, Specs) -> ElementSpec { return counts_spec(op, {}); },
      counts_kernel(append_size));
  define_op("shape(input, out_type: dtype = 'int32')",
            "The shape of a dense or sparse value, as a vector.", shape_rule,
            counts_kernel(append_shape));
  define_op(
      "RaggedTensor.nrows(self, out_type: dtype = 'int64')", "The size of the first dimension.",
      [](const Op& op, Specs args) -> ElementSpec {
        expect_min_rank(args[0], 1, "the value");
        return counts_spec(op, {});
      },
      counts_kernel([](const Column& x, int64_t row, ArrayBuilder& out) {
        out.append_int64(x.length(row));
      }));
  define_op(
      "RaggedTensor.ragged_rank(self, out_type: dtype = 'int64')", "The number of partitions.",
      [](const Op& op, Specs) -> ElementSpec { return counts_spec(op, {}); },
      counts_kernel(
          [](const Column& x, int64_t, ArrayBuilder& out) { out.append_int64(x.ragged_rank()); }));
  define_op("RaggedTensor.bounding_shape(self, axis: int = None, out_type: dtype = 'int64')",
            "The largest size along each axis, or along one.", bounding_rule, bounding_shape);
  define_inner("values", false, "A sparse value's entries, or a ragged one's rows end to end.");
  define_inner("flat_values", true, "The stored values, as a dense value.");
}

}  // namespace
}  // namespace feedmill
