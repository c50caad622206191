#include "feedmill/serialization/arrow_export.h"

#include "feedmill/ops/ragged/tree.h"
#include "feedmill/serialization/arrow_format.h"
#include "feedmill/serialization/content.h"

namespace feedmill {
namespace {

/// What an ArrowSchema or ArrowArray points to. A consumer may move children out.
template <class T>
struct Parts {
  explicit Parts(std::vector<T> given) : children(std::move(given)) {
    for (T& child : children) pointers.push_back(&child);
  }
  Parts(const Parts&) = delete;
  Parts& operator=(const Parts&) = delete;
  ~Parts() {
    for (T& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static void release(T* object) {
    delete static_cast<Parts*>(object->private_data);
    object->release = nullptr;
  }

  std::vector<T> children;
  std::vector<T*> pointers;
  std::string format;
  std::string name;
  std::vector<Buffer> buffers;
  std::vector<const void*> addresses = {nullptr};  // No value is null.
};

ArrowSchema schema_of(std::string format, std::string name,
                      std::vector<ArrowSchema> children = {}) {
  auto* parts = new Parts(std::move(children));
  parts->format = std::move(format);
  parts->name = std::move(name);
  return {parts->format.c_str(),
          parts->name.c_str(),
          nullptr,
          ARROW_FLAG_NULLABLE,
          std::ssize(parts->children),
          parts->pointers.data(),
          nullptr,
          Parts<ArrowSchema>::release,
          parts};
}

ArrowArray array_with(int64_t length, std::vector<Buffer> buffers,
                      std::vector<ArrowArray> children = {}) {
  auto* parts = new Parts(std::move(children));
  parts->buffers = std::move(buffers);
  for (const Buffer& buffer : parts->buffers) parts->addresses.push_back(buffer.data());
  return {length,
          0,
          0,
          std::ssize(parts->addresses),
          std::ssize(parts->children),
          parts->addresses.data(),
          parts->pointers.data(),
          nullptr,
          Parts<ArrowArray>::release,
          parts};
}

template <class T>
Nest<T> sparse_fields(T indices, T values, T dense_shape) {
  return Nest<T>::dict({{"indices", std::move(indices)},
                        {"values", std::move(values)},
                        {"dense_shape", std::move(dense_shape)}});
}

ElementSpec parts_of(const Spec& sparse) {
  return sparse_fields(Spec::dense(DType::int64, {kUnknown, sparse.rank()}),
                       Spec::dense(sparse.dtype, {kUnknown}),
                       Spec::dense(DType::int64, {sparse.rank()}));
}

ArrowSchema schema_for(const ElementSpec& spec, const std::string& name, bool as_text) {
  const Structure& structure = spec.structure();
  if (!structure.is_leaf()) {
    std::vector<ArrowSchema> fields;
    for (size_t i = 0; i < structure.size(); ++i)
      fields.push_back(schema_for(
          spec.child(i),
          structure.form() == Structure::Form::dict ? structure.keys()[i] : std::to_string(i),
          as_text));
    return schema_of("+s", name, std::move(fields));
  }
  const Spec& leaf = spec.leaf();
  if (leaf.kind == Kind::sparse) return schema_for(parts_of(leaf), name, as_text);
  if (leaf.rank() == 0)
    return schema_of(as_text && leaf.dtype == DType::string ? "U" : arrow_format_of(leaf.dtype),
                     name);
  const int64_t size = (*leaf.shape)[0];
  return schema_of(
      size == kUnknown ? "+L" : fmt::format("+w:{}", size), name,
      {schema_for(Spec::dense(leaf.dtype, leaf.shape->from_axis(1)), "item", as_text)});
}

ArrowArray flat_array(const Array& values) {
  if (values.dtype() == DType::string)
    return array_with(values.size(), {values.items(), values.character_buffer()});
  if (values.dtype() != DType::boolean) return array_with(values.size(), {values.items()});
  const Buffer bits = Buffer::allocate(values.size() / 8 + 1);
  std::fill_n(bits.data<uint8_t>(), values.size() / 8 + 1, 0);
  for (int64_t i = 0; i < values.size(); ++i)
    bits.data<uint8_t>()[i / 8] |= static_cast<int>(values.data<bool>()[i]) << (i % 8);
  return array_with(values.size(), {bits});
}

ArrowArray array_for(const ElementSpec& spec, const Columns& columns, int64_t rows) {
  if (!spec.structure().is_leaf()) {
    std::vector<ArrowArray> fields;
    for (size_t i = 0; i < spec.structure().size(); ++i)
      fields.push_back(array_for(spec.child(i), columns.child(i), rows));
    return array_with(rows, {}, std::move(fields));
  }
  const Column& column = columns.leaf();
  if (column.kind == Kind::sparse)
    return array_for(parts_of(spec.leaf()),
                     sparse_fields<Column>(column.indices(), column.stored(), column.dense_shape()),
                     rows);
  const Tree tree = tree_of(column);
  ArrowArray array = flat_array(tree.values);
  for (int64_t axis = tree.rank() - 1; axis >= 0; --axis) {
    const bool has_offsets = (*spec.leaf().shape)[axis] == kUnknown;
    array = array_with(
        tree.nodes(axis),
        has_offsets ? std::vector{tree.axes[axis].splits().items()} : std::vector<Buffer>(),
        {array});
  }
  return array;
}

template <class T>
Nest<T> as_table(const Nest<T>& row) {
  return row.structure().is_leaf() ? Nest<T>::dict({{"value", row}}) : row;
}

}  // namespace

ArrowExporter::ArrowExporter(const ElementSpec& row, bool as_text)
    : spec_(as_table(row)), as_text_(as_text) {
  spec_.map_named([](const Spec& leaf, size_t) {
    if (!leaf.shape) throw argument_error("its rank must be known; give it in output_signature");
    return arrow_format_of(leaf.dtype);
  });
}

ArrowSchema ArrowExporter::schema() const { return schema_for(spec_, "", as_text_); }

ArrowArray ArrowExporter::batch(const Columns& rows, int64_t count) const {
  as_table(rows).map_named([&](const Column& column, size_t) {
    const Array& values = column.stored().values;
    for (int64_t i = 0; as_text_ && values.dtype() == DType::string && i < values.size(); ++i) {
      if (!is_utf8_text(values.string_at(i)))
        throw data_error("{} is not UTF-8, so it cannot be text", quote(values.string_at(i)));
    }
    return true;
  });
  return array_for(spec_, as_table(rows), count);
}

}  // namespace feedmill
