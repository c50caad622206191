#include "feedmill/ops/literal.h"
#include "feedmill/ops/math/cast.h"
#include "feedmill/ops/op.h"
#include "feedmill/ops/ragged/tree.h"
#include "feedmill/serialization/example.h"
#include "feedmill/serialization/example_wire.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

using wire::framed_size;
using wire::nested;
using wire::put_field;

/// Where the lengths of a ragged value's axis go.
std::string lengths_key(const std::string& key, int64_t axis) {
  return fmt::format("{}$row_lengths_{}", key, axis);
}

DType stored_dtype(const Spec& spec) {
  if (is_integer(spec.dtype) || spec.dtype == DType::boolean) return DType::int64;
  if (is_half(spec.dtype)) return DType::float32;
  if (example::list_field(spec.dtype) != 0) return spec.dtype;
  throw type_error("a tf.Example cannot hold {}{}", name_of(spec.dtype),
                   spec.dtype == DType::float64 ? "; cast it to float32" : "");
}

/// The entries of one key, for all rows.
class EntryWriter {
 public:
  EntryWriter(std::string key, Axis lists, Array values)
      : key_(std::move(key)),
        lists_(std::move(lists)),
        values_(std::move(values)),
        content_sizes_(lists_.parents()) {
    for (int64_t row = 0; row < lists_.parents(); ++row) {
      int64_t size = values_.dtype() == DType::float32 ? 4 * lists_.count(row) : 0;
      for (int64_t i = lists_.begin(row);
           i < lists_.begin(row + 1) && values_.dtype() != DType::float32; ++i) {
        size += values_.dtype() == DType::int64 ? wire::varint_size(values_.data<int64_t>()[i])
                                                : framed_size(std::ssize(values_.string_at(i)));
      }
      content_sizes_[row] = size;
    }
  }

  const std::string& key() const { return key_; }
  int64_t size(int64_t row) const { return framed_size(entry_size(row)); }

  char* write(int64_t row, char* out) const {
    out = wire::put_bytes(put_field(out, nested(1), entry_size(row)), 1, key_);
    out = put_field(out, nested(2), framed_size(list_size(row)));
    out = put_field(out, nested(example::list_field(values_.dtype())), list_size(row));
    if (list_size(row) != content_sizes_[row]) out = put_field(out, nested(1), content_sizes_[row]);
    if (values_.dtype() == DType::float32)
      return std::copy_n(values_.data<char>() + 4 * lists_.begin(row), content_sizes_[row], out);
    for (int64_t i = lists_.begin(row); i < lists_.begin(row + 1); ++i) {
      out = values_.dtype() == DType::int64 ? wire::put_varint(out, values_.data<int64_t>()[i])
                                            : wire::put_bytes(out, 1, values_.string_at(i));
    }
    return out;
  }

 private:
  int64_t list_size(int64_t row) const {
    const int64_t size = content_sizes_[row];
    return values_.dtype() == DType::string || size == 0 ? size : framed_size(size);
  }
  int64_t entry_size(int64_t row) const {
    return framed_size(std::ssize(key_)) + framed_size(framed_size(list_size(row)));
  }

  std::string key_;
  Axis lists_;
  Array values_;
  std::vector<int64_t> content_sizes_;
};

/// A list has no indices, so only those of a VarLenFeature come back.
Tree list_of_sparse(const Column& column) {
  for (int64_t row = 0; row < column.rows(); ++row) {
    const Dims indices = column.indices().integers(row);
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      if (indices[i] != i)
        throw data_error(
            "its entry {} has the index {}, which would be lost; write its indices and its values "
            "as two fields, and read them with SparseFeature",
            i, indices[i]);
    }
  }
  return tree_of(column.stored());
}

void add_writers(const std::string& key, const Column& column, std::vector<EntryWriter>& writers) {
  const Tree tree = column.kind == Kind::sparse ? list_of_sparse(column) : tree_of(column);
  const Array values = is_integer(column.dtype())
                           ? as_int64(tree.values)
                           : cast_values(tree.values, stored_dtype(column.spec()));
  writers.emplace_back(key, tree.merged(0, tree.rank()), values);
  for (int64_t axis = 1; axis <= column.ragged_rank(); ++axis) {
    ArrayBuilder lengths(DType::int64, tree.nodes(axis));
    for (int64_t parent = 0; parent < tree.nodes(axis); ++parent)
      lengths.append_int64(tree.axes[axis].count(parent));
    writers.emplace_back(lengths_key(key, axis), tree.merged(0, axis), lengths.finish());
  }
}

template <class Visit>
void for_each_field(const Op& op, const Visit& visit) {
  const Features keys = decode_features(op.get<std::string>("keys"));
  for (size_t i = 0; i < keys.size(); ++i)
    with_context("field " + quote(keys[i].first), [&] { visit(keys[i].first, i); });
}

ElementSpec serialize_example_rule(const Op& op, Specs args) {
  for_each_field(op, [&](const std::string&, size_t i) {
    stored_dtype(args[i]);
    if (args[i].kind == Kind::sparse && args[i].rank() != 1)
      throw type_error("a sparse value must have rank 1, but it is {}", to_string(args[i]));
  });
  return Spec::dense(DType::string, {});
}

Columns serialize_example_kernel(const Call& call) {
  std::vector<EntryWriter> writers;
  for_each_field(
      call.op, [&](const std::string& key, size_t i) { add_writers(key, call.args[i], writers); });
  std::ranges::sort(writers, {}, &EntryWriter::key);
  if (const auto twice = std::ranges::adjacent_find(writers, {}, &EntryWriter::key);
      twice != writers.end())
    throw argument_error("the key {} is needed for row lengths", quote(twice->key()));
  std::vector<int64_t> sizes(call.rows);
  int64_t total = 0;
  for (const EntryWriter& writer : writers) {
    for (int64_t row = 0; row < call.rows; ++row) sizes[row] += writer.size(row);
  }
  for (const int64_t size : sizes) {
    if (framed_size(size) >> 31 != 0)
      throw data_error("the record would take {} bytes, and protobuf's limit is 2 GiB", size);
    total += framed_size(size);
  }
  ArrayBuilder records(DType::string, call.rows, total);
  for (int64_t row = 0; row < call.rows; ++row) {
    char* out = put_field(records.extend_string(framed_size(sizes[row])), nested(1), sizes[row]);
    for (const EntryWriter& writer : writers) out = writer.write(row, out);
  }
  return DenseColumn::scalars(records.finish());
}

void expect_flat_dict(const Structure& structure) {
  bool is_flat = structure.form() == Structure::Form::dict;
  for (size_t i = 0; i < structure.size(); ++i) is_flat &= structure.child(i).is_leaf();
  if (!is_flat) throw type_error("expected a dict of tensors, but got {}", structure.to_string());
}

[[gnu::constructor(kDefineOps)]] void define_serialize_example_ops() {
  define_op("io.serialize_example(fields, keys: str = '')", "One tf.Example from a dict of values.",
            serialize_example_rule, serialize_example_kernel)
      .for_fields = [](const Structure& dict) {
    expect_flat_dict(dict);
    Features keys;
    for (const std::string& key : dict.keys()) keys.emplace_back(key, Feature());
    return Op("io.serialize_example", {{"keys", encode_features(keys)}});
  };
}

Feature feature_for(const std::string& key, const Spec& batch) {
  if (example::list_field(batch.dtype) == 0)
    throw type_error("a feature holds int64, float32 or string values, not {}",
                     name_of(batch.dtype));
  if (!batch.shape || batch.rank() == 0)
    throw argument_error("a batch has rank 1 or more, but this is {}", to_string(batch));
  if (batch.kind == Kind::sparse) {
    if (batch.rank() != 2)
      throw argument_error("a sparse batch must have rank 2, but this has rank {}", batch.rank());
    return io::VarLenFeature(batch.dtype);
  }
  if (batch.ragged_rank == 0) return io::FixedLenFeature(batch.shape->from_axis(1), batch.dtype);
  std::vector<Partition> partitions;
  for (int64_t axis = 2; axis < batch.rank(); ++axis) {
    partitions.push_back(axis <= batch.ragged_rank
                             ? Partition{"row_lengths", lengths_key(key, axis - 1)}
                             : Partition{"uniform_row_length", "", (*batch.shape)[axis]});
  }
  return io::RaggedFeature(batch.dtype, "", partitions);
}

}  // namespace

Expr io::serialize_example(const Expr& fields) {
  return Expr::apply(Op("io.serialize_example"), {fields});
}

Features io::feature_spec(const ElementSpec& batch) {
  return with_context("io.feature_spec", [&] {
    expect_flat_dict(batch.structure());
    Features features;
    for (size_t i = 0; i < batch.leaves().size(); ++i) {
      const std::string& key = batch.structure().keys()[i];
      features.emplace_back(key, with_context("field " + quote(key),
                                              [&] { return feature_for(key, batch.leaves()[i]); }));
    }
    return features;
  });
}

}  // namespace feedmill
