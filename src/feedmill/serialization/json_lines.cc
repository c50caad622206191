#include "feedmill/serialization/json_lines.h"

#include "feedmill/serialization/json_flat.h"
#include "feedmill/serialization/json_objects.h"
#include "feedmill/serialization/json_type.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

using JsonForm = JsonType::Form;
using JsonValue = simdjson::dom::element;

static_assert(Buffer::kSlack >= simdjson::SIMDJSON_PADDING);

/// Gathers what stands at one place of the objects.
class JsonCollector {
 public:
  JsonCollector(const JsonType& type, int64_t rows, WantedFields wanted = nullptr)
      : type_(type),
        values_(type.form == JsonForm::scalar ? type.dtype : DType::int64,
                type.form == JsonForm::object ? 0 : rows + 1),
        found_(type.keys.size()) {
    if (type.form == JsonForm::list) values_.append_int64(0);
    for (size_t i = 0; i < type.children.size(); ++i) {
      const bool is_read = wanted == nullptr || is_wanted(wanted, type.keys[i]);
      children_.push_back(is_read ? std::make_unique<JsonCollector>(type.children[i], rows)
                                  : nullptr);
    }
  }

  void add(JsonValue value) {
    if (type_.form == JsonForm::scalar) return add_scalar(value);
    if (value.is_null()) return add_null();
    if (type_.form == JsonForm::object)
      return add_fields(as<simdjson::dom::object>(value, "an object"));
    JsonCollector& items = *children_[0];
    int64_t end = values_.data<int64_t>()[values_.size() - 1];
    for (const JsonValue item : as<simdjson::dom::array>(value, "a list")) {
      items.type_.form == JsonForm::scalar ? items.add_scalar(item) : items.add(item);
      ++end;
    }
    values_.append_int64(end);
  }

  void add_fields(simdjson::dom::object fields) {
    size_t next = 0;
    for (const auto [key, value] : fields) {
      if (next >= found_.size() || type_.keys[next] != key) {
        const auto place = type_.places.find(key);
        if (place == type_.places.end() && !type_.is_inferred) continue;
        if (place == type_.places.end())
          throw data_error(
              "the key {} is in none of the lines that the columns were inferred from; name the "
              "columns to read in columns",
              quote(type_.path.empty() ? std::string(key) : type_.path + "." + std::string(key)));
        next = place->second;
      }
      found_[next++] = value;  // As in Python, the last of a repeated key counts.
    }
    for (size_t i = 0; i < found_.size(); ++i) {
      if (children_[i]) found_[i] ? children_[i]->add(*found_[i]) : children_[i]->add_null();
      found_[i].reset();
    }
  }

  Columns finish(Frame frame) {
    if (type_.form == JsonForm::scalar)
      return (*type_.column)({std::move(frame), values_.finish()}, nulls_);
    if (type_.form == JsonForm::list) {
      frame.axes.push_back(Axis::ragged(values_.finish()));
      return children_[0]->finish(std::move(frame));
    }
    std::vector<Columns::Field> fields;
    for (size_t i = 0; i < children_.size(); ++i) {
      if (children_[i]) fields.emplace_back(type_.keys[i], children_[i]->finish(frame));
    }
    return Columns::dict(std::move(fields));
  }

 private:
  [[gnu::noinline]] Error misfit(JsonValue value, std::string_view expected) const {
    const bool is_inferred = type_.is_inferred && type_.form == JsonForm::scalar;
    return data_error(
        "column {}: {} is not {}{}", quote(type_.path), quote(simdjson::minify(value), 60),
        expected,
        is_inferred ? ", as it is in the first lines; give the column's dtype in columns" : "");
  }

  template <class T>
  T as(JsonValue value, std::string_view expected) const {
    T result{};
    if (value.get(result) != simdjson::SUCCESS) throw misfit(value, expected);
    return result;
  }

  template <class T>
  [[gnu::always_inline]] bool add_as(JsonValue value) {
    T result{};
    if (value.get(result) != simdjson::SUCCESS) return false;
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (result.starts_with('\x01') && non_finite(value)) return false;
      values_.append_string(result);
    } else {
      *values_.extend<T>(1) = result;
    }
    return true;
  }

  [[gnu::always_inline]] void add_scalar(JsonValue value) {
    const DType dtype = type_.dtype;
    const bool fits = dtype == DType::int64     ? add_as<int64_t>(value)
                      : dtype == DType::float64 ? add_as<double>(value)
                      : dtype == DType::string  ? add_as<std::string_view>(value)
                      : dtype == DType::boolean ? add_as<bool>(value)
                                                : add_as<uint64_t>(value);
    if (!fits) add_other_scalar(value);
  }

  void add_other_scalar(JsonValue value) {
    if (value.is_null()) return add_null();
    const std::optional<double> special = non_finite(value);
    double number = 0;
    if (type_.dtype == DType::float64 && special) {
      *values_.extend<double>(1) = *special;
    } else if (type_.dtype == DType::int64 && value.get(number) == simdjson::SUCCESS &&
               std::abs(number) < 0x1p53 && number == std::trunc(number)) {
      values_.append_int64(static_cast<int64_t>(number));
    } else {
      throw misfit(value, fmt::format("a valid {}", name_of(type_.column->dtype())));
    }
  }

  void add_null() {
    if (type_.form == JsonForm::scalar)
      return nulls_.push_back(values_.size() + std::ssize(nulls_));
    if (type_.form == JsonForm::list)
      return values_.append_int64(values_.data<int64_t>()[values_.size() - 1]);
    for (const auto& child : children_) child->add_null();
  }

  const JsonType& type_;
  ArrayBuilder values_;  // Of a list, its splits.
  std::vector<int64_t> nulls_;
  std::vector<std::unique_ptr<JsonCollector>> children_;
  std::vector<std::optional<JsonValue>> found_;
};

Nest<const TableColumn*> columns_of(const JsonType& type) {
  if (type.form == JsonForm::scalar) return &*type.column;
  if (type.form == JsonForm::list) return columns_of(type.children[0]);
  std::vector<Nest<const TableColumn*>::Field> fields;
  for (size_t i = 0; i < type.keys.size(); ++i)
    fields.emplace_back(type.keys[i], columns_of(type.children[i]));
  return Nest<const TableColumn*>::dict(std::move(fields));
}

/// Null unless the line holds nothing but numbers and strings, and one for each of the root's
/// columns.
std::shared_ptr<const FlatLines> flat_lines_like(std::string_view line, const JsonType& root) {
  std::vector<FlatLines::Field> fields;
  std::set<size_t> places;
  try {
    for (const auto [key, value] : parse_json_line(line)) {
      if (!value.is_number() && (!value.is_string() || non_finite(value))) return nullptr;
      fields.push_back({.stored = value.is_string() ? DType::string : DType::float64});
      const auto place = root.places.find(key);
      if (place == root.places.end()) continue;
      const JsonType& type = root.children[place->second];
      const bool fits = value.is_string()
                            ? type.dtype == DType::string
                            : type.dtype == DType::int64 || type.dtype == DType::float64;
      if (!type.column || !fits || !places.insert(place->second).second) return nullptr;
      fields.back() = {&*type.column, type.dtype, place->second};
    }
  } catch (const Error&) {  // Reading the line reports it in its place.
    return nullptr;
  }
  if (places.size() != root.keys.size()) return nullptr;
  return std::make_shared<const FlatLines>(line, std::move(fields));
}

}  // namespace

JsonParser::JsonParser(std::span<const std::string_view> sample, const Features& columns,
                       const Defaults& defaults)
    : root_(std::make_shared<JsonType>(infer_json_type(sample, columns, defaults))),
      spec_(columns_of(*root_).map(std::mem_fn(&TableColumn::spec))),
      flat_lines_(sample.empty() ? nullptr : flat_lines_like(sample[0], *root_)) {}

std::string JsonParser::describe() const {
  std::string text;
  const auto columns = columns_of(*root_);
  for (const TableColumn* column : columns.leaves()) text += column->describe();
  return text;
}

Columns JsonParser::parse(const Array& records, char terminator, WantedFields wanted) const {
  if (flat_lines_ && records.size() > 0) {
    if (auto columns = flat_lines_->parse(records, terminator, wanted))
      return {wanted_of(spec_.structure(), wanted), std::move(*columns)};
  }
  JsonCollector root(*root_, records.size(), wanted);
  for_each_json_line(records, terminator,
                     [&](simdjson::dom::object fields) { root.add_fields(fields); });
  return root.finish({records.size()});
}

}  // namespace feedmill
