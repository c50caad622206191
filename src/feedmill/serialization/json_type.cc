#include "feedmill/serialization/json_type.h"

#include "feedmill/runtime/limits.h"
#include "feedmill/serialization/json_objects.h"

namespace feedmill {
namespace {

using JsonForm = JsonType::Form;
using simdjson::dom::element_type;

constexpr int64_t kMostKeys = 100'000;

class Inference {
 public:
  void observe(JsonType& type, simdjson::dom::element value, int level) {
    check_limit(Limit::max_depth, level, "the depth of lists and objects");
    if (value.is_null()) return;
    const JsonForm form = value.is_array()    ? JsonForm::list
                          : value.is_object() ? JsonForm::object
                                              : JsonForm::scalar;
    const DType dtype = value.is_bool()                          ? DType::boolean
                        : value.type() == element_type::INT64    ? DType::int64
                        : value.type() == element_type::UINT64   ? DType::uint64
                        : value.is_number() || non_finite(value) ? DType::float64
                                                                 : DType::string;
    if (type.form == JsonForm::unknown) type.form = form, type.dtype = dtype;
    if (type.form != form) return;  // Reading the line reports it.
    if (is_integer(type.dtype) && (dtype == DType::uint64 || dtype == DType::float64))
      type.dtype = dtype;
    if (form == JsonForm::object) observe_fields(type, value.get_object().value_unsafe(), level);
    if (form != JsonForm::list) return;
    type.children.resize(1);
    const simdjson::dom::array items = value.get_array().value_unsafe();
    for (const simdjson::dom::element item : items) observe(type.children[0], item, level + 1);
  }

  void observe_fields(JsonType& type, simdjson::dom::object fields, int level) {
    for (const auto [key, value] : fields) {
      if (type.places.contains(key) || type.is_inferred)
        observe(child(type, key), value, level + 1);
    }
  }

  JsonType& child(JsonType& type, std::string_view key) {
    if (const auto found = type.places.find(key); found != type.places.end())
      return type.children[found->second];
    if (++keys_ > kMostKeys)
      throw data_error(
          "the objects have more than {} different keys; name those to read in columns", kMostKeys);
    type.places.emplace(key, type.keys.size());
    type.keys.emplace_back(key);
    return type.children.emplace_back();
  }

 private:
  int64_t keys_ = 0;
};

struct Settling {
  void settle(JsonType& type, const std::string& path, const Shape& dims, const Feature& feature) {
    type.path = path;
    const bool wants_list = feature.form == Feature::Form::fixed_len
                                ? feature.shape.rank() > dims.rank()
                                : feature.form != Feature::Form::as_stored && dims.rank() == 0;
    if (type.form == JsonForm::unknown && wants_list)
      type.form = JsonForm::list, type.children.resize(1);
    if (type.form == JsonForm::list)
      return settle(type.children[0], path, dims + Shape{kUnknown}, feature);
    for (size_t i = 0; i < type.children.size(); ++i)
      settle(type.children[i], path + "." + type.keys[i], dims, feature);
    if (type.form == JsonForm::object) return;

    const Value* fill = default_for(path, defaults);
    if (fill != nullptr &&
        (type.form == JsonForm::unknown || (is_integer(type.dtype) && is_floating(fill->dtype()))))
      type.dtype = fill->dtype();
    type.form = JsonForm::scalar;
    type.is_inferred = !feature.dtype;
    const DType dtype = feature.dtype.value_or(type.dtype);
    type.dtype = is_floating(dtype) || is_complex(dtype)       ? DType::float64
                 : is_integer(dtype) && dtype != DType::uint64 ? DType::int64
                                                               : dtype;
    Feature typed = feature;
    typed.dtype = dtype;
    type.column.emplace(path, type.dtype, dims, typed, defaults);
    paths.push_back(path);
  }

  const Defaults& defaults;
  std::vector<std::string> paths = {};
};

}  // namespace

JsonType infer_json_type(std::span<const std::string_view> sample, const Features& columns,
                         const Defaults& defaults) {
  JsonType root{.form = JsonForm::object, .is_inferred = columns.empty()};
  Inference inference;
  for (const auto& [name, feature] : columns_or_all(columns, {})) inference.child(root, name);
  std::exception_ptr first_error;
  std::set<std::string, std::less<>> seen;
  for (const std::string_view line : sample) {
    simdjson::dom::object fields;
    try {
      fields = parse_json_line(line);
    } catch (const Error&) {  // Reading the line reports it in its place.
      if (!first_error) first_error = std::current_exception();
      continue;
    }
    for (const auto field : fields) {
      if (!seen.contains(field.key)) seen.emplace(field.key);
    }
    inference.observe_fields(root, fields, 0);
  }
  if (seen.empty() && first_error) std::rethrow_exception(first_error);
  if (root.keys.empty())
    throw data_error("there is no object to tell the columns; give them with their dtypes");
  Settling settling{defaults};
  for (size_t i = 0; i < root.keys.size(); ++i) {
    const std::string& name = root.keys[i];
    const Feature feature = columns.empty() ? Feature() : columns[i].second;
    if (!seen.contains(name) && !feature.dtype && !defaults.contains(name))
      throw no_such_column(name, {seen.begin(), seen.end()});
    settling.settle(root.children[i], name, {}, feature);
  }
  check_defaults(defaults, settling.paths);
  return root;
}

}  // namespace feedmill
