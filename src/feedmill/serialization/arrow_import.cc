#include "feedmill/serialization/arrow_import.h"

#include "feedmill/ops/literal.h"
#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/arrow_format.h"
#include "feedmill/serialization/words.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

using ArrowForm = ArrowFormat::Form;

std::string_view name_in(const ArrowSchema& schema) {
  return schema.name != nullptr ? schema.name : "";
}

std::vector<std::string> field_names(const ArrowSchema& schema) {
  std::vector<std::string> names;
  for (int64_t i = 0; i < schema.n_children; ++i) names.emplace_back(name_in(*schema.children[i]));
  return names;
}

/// `guess` is where it probably is.
int64_t find_field(const ArrowSchema& schema, const std::string& name, int64_t guess) {
  for (int64_t i = 0; i < schema.n_children; ++i) {
    const int64_t field = (guess + i) % schema.n_children;
    if (name_in(*schema.children[field]) == name) return field;
  }
  throw no_such_column(name, field_names(schema));
}

Nest<TableColumn> columns_in(const ArrowSchema& schema, const std::string& path, const Shape& dims,
                             const Features& chosen, const Feature& feature,
                             const Defaults& defaults, int depth = 0) {
  check_limit(Limit::max_depth, depth, "the depth of lists and structs");
  if (schema.dictionary != nullptr)
    return columns_in(*schema.dictionary, path, dims, chosen, feature, defaults, depth + 1);
  const ArrowFormat format =
      with_context("column " + quote(path), [&] { return ArrowFormat::of(schema); });
  if (format.form == ArrowForm::fields) {
    std::vector<Nest<TableColumn>::Field> fields;
    const std::vector<std::string> names = field_names(schema);
    const std::multiset<std::string_view> stored(names.begin(), names.end());
    for (const auto& [name, own] : columns_or_all(chosen, names)) {
      if (stored.count(name) > 1) throw data_error("two columns are named {}", quote(name));
      const ArrowSchema& field = *schema.children[find_field(schema, name, std::ssize(fields))];
      fields.emplace_back(
          name, columns_in(field, depth == 0 ? name : fmt::format("{}.{}", path, name), dims, {},
                           chosen.empty() ? feature : own, defaults, depth + 1));
    }
    return Nest<TableColumn>::dict(std::move(fields));
  }
  if (!chosen.empty()) throw type_error("only a table has columns to choose from");
  if (format.form == ArrowForm::list || format.form == ArrowForm::fixed_list) {
    return columns_in(*schema.children[0], path,
                      dims + Shape{format.form == ArrowForm::list ? kUnknown : format.size}, {},
                      feature, defaults, depth + 1);
  }
  const Value* fill = default_for(path, defaults);
  return TableColumn(path,
                     format.form != ArrowForm::null
                         ? format.dtype
                         : feature.dtype.value_or(fill != nullptr ? fill->dtype() : format.dtype),
                     dims, feature, defaults);
}

/// Runs of an array's slots, counted from the start of its buffers, and of nulls in between.
class Runs {
 public:
  static constexpr int64_t kNulls = -1;
  struct Run {
    int64_t begin;  // Or kNulls.
    int64_t count;
  };

  void add(int64_t begin, int64_t count) {
    size_ += count;
    if (!runs_.empty() &&
        begin ==
            (runs_.back().begin == kNulls ? kNulls : runs_.back().begin + runs_.back().count)) {
      runs_.back().count += count;
    } else if (count > 0) {
      runs_.push_back({begin, count});
    }
  }

  const std::vector<Run>& all() const { return runs_; }
  int64_t size() const { return size_; }

  /// Calls `visit(slot)` for each, with kNulls for a null.
  template <class Visit>
  void for_each_slot(const Visit& visit) const {
    for (const auto [begin, count] : runs_) {
      for (int64_t i = 0; i < count; ++i) visit(begin == kNulls ? kNulls : begin + i);
    }
  }

 private:
  std::vector<Run> runs_;
  int64_t size_ = 0;
};

bool bit_at(const void* bits, int64_t place) {
  return (static_cast<const uint8_t*>(bits)[place / 8] >> (place % 8) & 1) != 0;
}

/// One array of a batch, and the slots of it to read.
struct Slots {
  /// `picked` counts from the array's offset on.
  Slots(const ArrowSchema& schema, const ArrowArray& array, const Runs& picked)
      : schema(schema), array(array), format(ArrowFormat::of(schema)) {
    const void* validity =
        format.form != ArrowForm::null && array.null_count != 0 ? array.buffers[0] : nullptr;
    for (const auto [begin, count] : picked.all()) {
      if (begin != Runs::kNulls && (begin < 0 || count > array.length - begin))
        throw data_error("an Arrow array refers to more items than there are");
      if (begin == Runs::kNulls || format.form == ArrowForm::null) {
        runs.add(Runs::kNulls, count);
      } else if (validity == nullptr) {
        runs.add(array.offset + begin, count);
      } else {
        for (int64_t slot = array.offset + begin; slot < array.offset + begin + count; ++slot)
          runs.add(bit_at(validity, slot) ? slot : Runs::kNulls, 1);
      }
    }
  }

  int64_t offset(int64_t slot) const {
    return format.has_wide_offsets ? item_at<int64_t>(array.buffers[1], slot)
                                   : item_at<int32_t>(array.buffers[1], slot);
  }
  int64_t length(int64_t slot) const {
    return offset(slot + 1) >= offset(slot)
               ? offset(slot + 1) - offset(slot)
               : throw data_error("the offsets of an Arrow array fall");
  }

  std::string_view string_at(int64_t slot) const {
    const auto buffer = [&](int64_t number) {
      return static_cast<const char*>(array.buffers[number]);
    };
    if (format.form == ArrowForm::strings)
      return {buffer(2) + offset(slot), static_cast<size_t>(length(slot))};
    if (format.form == ArrowForm::fixed_strings)
      return {buffer(1) + slot * format.size, static_cast<size_t>(format.size)};
    constexpr uint32_t kInlineBytes = 12;
    const auto view = item_at<std::array<uint32_t, 4>>(buffer(1), slot);
    return {view[0] <= kInlineBytes ? buffer(1) + slot * sizeof(view) + 4
                                    : buffer(2 + view[2]) + view[3],
            view[0]};
  }

  /// Those of the slots that are not null.
  Array values(const std::shared_ptr<const ArrowArray>& owner) const {
    const int64_t size = item_size(format.dtype);
    const auto* numbers =
        format.form == ArrowForm::numbers ? static_cast<const char*>(array.buffers[1]) : nullptr;
    if (runs.all().size() == 1 && runs.all()[0].begin != Runs::kNulls && numbers != nullptr &&
        reinterpret_cast<uintptr_t>(numbers) % size == 0) {
      return {format.dtype, runs.size(),
              Buffer::borrow(numbers + runs.all()[0].begin * size, owner, /*is_frozen=*/true)};
    }
    int64_t characters = 0;
    for (const auto [begin, count] : runs.all())
      characters += format.form == ArrowForm::strings && begin != Runs::kNulls
                        ? std::max<int64_t>(offset(begin + count) - offset(begin), 0)
                        : 0;
    ArrayBuilder out(format.dtype, runs.size(), characters);
    for (const auto [begin, count] : runs.all()) {
      if (begin == Runs::kNulls) continue;
      if (numbers != nullptr) std::memcpy(out.extend(count), numbers + begin * size, count * size);
      for (int64_t slot = begin; numbers == nullptr && slot < begin + count; ++slot) {
        if (format.form == ArrowForm::bits)
          *out.extend<bool>(1) = bit_at(array.buffers[1], slot);
        else
          out.append_string(string_at(slot));
      }
    }
    return out.finish();
  }

  std::vector<int64_t> nulls() const {
    std::vector<int64_t> places;
    int64_t place = 0;
    for (const auto [begin, count] : runs.all()) {
      for (int64_t i = 0; begin == Runs::kNulls && i < count; ++i) places.push_back(place + i);
      place += count;
    }
    return places;
  }

  const ArrowSchema& schema;
  const ArrowArray& array;
  ArrowFormat format;
  Runs runs;
};

struct Import {
  Columns read(const Nest<TableColumn>& columns, const Slots& slots, Frame frame,
               WantedFields wanted = nullptr) const {
    if (slots.schema.dictionary != nullptr)
      return read(columns, {*slots.schema.dictionary, *slots.array.dictionary, looked_up(slots)},
                  frame);
    const ArrowForm form = slots.format.form;
    if (form == ArrowForm::list || form == ArrowForm::fixed_list) {
      const Runs items = form == ArrowForm::list ? items_of_lists(slots, frame)
                                                 : items_of_fixed_lists(slots, frame);
      return read(columns, {*slots.schema.children[0], *slots.array.children[0], items}, frame);
    }
    if ((form == ArrowForm::fields) == columns.structure().is_leaf())
      throw data_error("the batch has another structure than the first");
    if (form != ArrowForm::fields)
      return checked(columns.leaf(),
                     columns.leaf()({std::move(frame), slots.values(owner)}, slots.nulls()));
    std::vector<Columns::Field> fields;
    for (size_t i = 0; i < columns.structure().size(); ++i) {
      const std::string& name = columns.structure().keys()[i];
      if (!is_wanted(wanted, name)) continue;
      const int64_t field = find_field(slots.schema, name, std::ssize(fields));
      fields.emplace_back(
          name,
          read(columns.child(i),
               {*slots.schema.children[field], *slots.array.children[field], slots.runs}, frame));
    }
    return Columns::dict(std::move(fields));
  }

  /// Files that are read together may differ in their schemas.
  static Column checked(const TableColumn& expected, Column column) {
    if (column.spec().is_compatible_with(expected.spec())) return column;
    throw data_error("column {}: it is {} here, but {} at first", quote(expected.path()),
                     to_string(column.spec()), to_string(expected.spec()));
  }

  Runs looked_up(const Slots& slots) const {
    const Array indices = as_int64(slots.values(owner));
    const auto* index = indices.data<int64_t>();
    Runs entries;
    slots.runs.for_each_slot([&](int64_t slot) {
      if (slot != Runs::kNulls && *index < 0)
        throw data_error("the dictionary index {} is negative", *index);
      entries.add(slot == Runs::kNulls ? slot : *index++, 1);
    });
    return entries;
  }

  static Runs items_of_lists(const Slots& slots, Frame& frame) {
    Array splits = Array::allocate(DType::int64, slots.runs.size() + 1);
    auto* split = splits.mutable_data<int64_t>();
    int64_t total = *split++ = 0;
    slots.runs.for_each_slot(
        [&](int64_t slot) { *split++ = total += slot == Runs::kNulls ? 0 : slots.length(slot); });
    frame.axes.push_back(Axis::ragged(splits));
    Runs items;
    for (const auto [begin, count] : slots.runs.all()) {
      if (begin != Runs::kNulls)
        items.add(slots.offset(begin), slots.offset(begin + count) - slots.offset(begin));
    }
    return items;
  }

  static Runs items_of_fixed_lists(const Slots& slots, Frame& frame) {
    const int64_t size = slots.format.size;
    frame.add_uniform(size);
    Runs items;
    for (const auto [begin, count] : slots.runs.all())
      items.add(begin == Runs::kNulls ? begin : begin * size, count * size);
    return items;
  }

  std::shared_ptr<const ArrowArray> owner;
};

}  // namespace

ArrowImporter::ArrowImporter(const ArrowSchema& schema, const Features& columns,
                             const Defaults& defaults)
    : columns_(columns_in(schema, "", {}, columns, {}, defaults)),
      spec_(columns_.map(std::mem_fn(&TableColumn::spec))) {
  std::vector<std::string> paths = field_names(schema);
  for (const TableColumn& column : columns_.leaves()) paths.push_back(column.path());
  check_defaults(defaults, paths);
}

std::string ArrowImporter::describe() const {
  std::string text;
  for (const TableColumn& column : columns_.leaves()) text += column.describe();
  return text;
}

Columns ArrowImporter::import(const ArrowBatch& batch, int64_t first, int64_t count,
                              WantedFields wanted) const {
  Runs rows;
  rows.add(first, count);
  return Import{batch.array}.read(columns_, {*batch.schema, *batch.array, rows}, {count}, wanted);
}

}  // namespace feedmill
