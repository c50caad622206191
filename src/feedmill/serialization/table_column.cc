#include "feedmill/serialization/table_column.h"

#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/sparse/convert.h"
#include "feedmill/tensor/array_builder.h"

namespace feedmill {
namespace {

using FeatureForm = Feature::Form;

Array converted(const Array& values, DType dtype) {
  return convert(Tensor(values, {values.size()}), dtype).dense().values();
}

/// The last axis that `is_ragged`, or -1.
template <class Test>
int64_t last_ragged(int64_t rank, const Test& is_ragged) {
  int64_t axis = rank - 1;
  while (axis >= 0 && !is_ragged(axis)) --axis;
  return axis;
}

}  // namespace

Structure wanted_of(const Structure& dict, WantedFields wanted) {
  if (wanted == nullptr) return dict;
  std::vector<std::string> keys = dict.keys();
  std::erase_if(keys, [=](const std::string& key) { return !wanted->contains(key); });
  return Structure::dict(keys, std::vector<Structure>(keys.size()));
}

Column ragged_rows(const Tree& lists) {
  const int64_t last =
      last_ragged(lists.rank(), [&](int64_t axis) { return !lists.axes[axis].is_uniform(); });
  Column column = column_of(lists, std::max<int64_t>(last, 0));
  if (last >= 0) column.kind = Kind::ragged;
  return column;
}

Column fixed_rows(const Axis& lists, const Array& values, const Feature& feature,
                  const std::function<bool(int64_t)>& is_missing) {
  const int64_t size = element_count(feature.shape);
  const int64_t rows = lists.parents();
  int64_t differences = 0;
  for (int64_t row = 0; row < rows; ++row) differences |= lists.count(row) ^ size;
  const Layout layout = Layout::uniform(rows, feature.shape);
  if (differences == 0) return DenseColumn{layout, values};
  ArrayBuilder all(values.dtype(), feature.default_value ? layout.value_count() : 0);
  for (int64_t row = 0; row < rows; ++row) {
    if (lists.count(row) == size) {
      all.append(values, lists.begin(row), size);
    } else if (!is_missing(row)) {
      throw data_error("there are {} values, but the shape {} takes {}", lists.count(row),
                       to_string(feature.shape), size);
    } else if (feature.default_value) {
      all.append(feature.default_value->values());
    } else {
      throw data_error("it is missing, and has no default_value");
    }
  }
  return DenseColumn{layout, all.finish()};
}

TableColumn::TableColumn(std::string path, DType stored, Shape dims, Feature feature,
                         const Defaults& defaults)
    : path_(std::move(path)), dims_(std::move(dims)), feature_(std::move(feature)) {
  with_context("column " + quote(path_), [&] {
    if (feature_.form == FeatureForm::sparse || feature_.form == FeatureForm::fixed_len_sequence ||
        !feature_.partitions.empty() || !feature_.value_key.empty()) {
      throw type_error(
          "a column takes a dtype, FixedLenFeature, VarLenFeature or a RaggedFeature without keys");
    }
    feature_.dtype = feature_.dtype.value_or(stored);
    if (dtype() == DType::variant) throw type_error("a column cannot hold variants");
    if (dtype() != stored) converted(Array::zero(stored), dtype());
    if (feature_.form == FeatureForm::fixed_len && dims_.rank() == 0 &&
        element_count(feature_.shape) != 1)
      throw type_error("it holds scalars, which do not fill the shape {}",
                       to_string(feature_.shape));
    if (feature_.default_value && feature_.default_value->size() == 1)
      fill_with(*feature_.default_value);
    if (const Value* given = default_for(path_, defaults))
      with_context("its default", [&] { fill_with(*given); });
  });
}

void TableColumn::fill_with(const Value& value) {
  if (value.dense().size() != 1)
    throw argument_error("it must be one value, not {}", to_string(value.spec()));
  fill_ = convert(value, dtype()).dense().values();
}

Spec TableColumn::spec() const {
  if (feature_.form == FeatureForm::fixed_len) return Spec::dense(dtype(), feature_.shape);
  const Shape dims = dims_.rank() == 0 && makes_lists() ? Shape{kUnknown} : dims_;
  if (feature_.form == FeatureForm::var_len)
    return Spec::sparse(dtype(), Shape::filled(dims.rank(), kUnknown));
  const int64_t last =
      last_ragged(dims.rank(), [&](int64_t axis) { return dims[axis] == kUnknown; });
  return last < 0 ? Spec::dense(dtype(), dims) : Spec::ragged(dtype(), dims, last);
}

std::string TableColumn::describe() const {
  return fmt::format("{} {} {}\n", quote(encode_features({{path_, feature_}}), kNoLimit),
                     to_string(dims_), fill_ ? fingerprint(*fill_) : 0);
}

Array TableColumn::with_defaults(const Array& values, const std::vector<int64_t>& nulls) const {
  if (!fill_) throw data_error("a value is missing; give one for it in defaults");
  ArrayBuilder all(dtype(), values.size() + std::ssize(nulls));
  int64_t taken = 0;
  for (const int64_t place : nulls) {
    const int64_t count = place - all.size();
    all.append(values, std::exchange(taken, taken + count), count);
    all.append(*fill_);
  }
  all.append(values, taken, values.size() - taken);
  return all.finish();
}

Column TableColumn::operator()(Tree found, const std::vector<int64_t>& nulls) const try {
  if (found.values.dtype() != dtype()) found.values = converted(found.values, dtype());
  if (found.rank() == 0 && makes_lists() && !fill_) {
    auto null = nulls.begin();
    found.axes.push_back(Axis::ragged(found.rows, [&](int64_t row) {
      return null != nulls.end() && *null == row ? (++null, 0) : 1;
    }));
  } else {
    if (!nulls.empty()) found.values = with_defaults(found.values, nulls);
    if (found.rank() == 0 && makes_lists())
      found.axes.push_back(Axis::uniform(found.rows, 1).as_ragged());
  }
  if (feature_.form == FeatureForm::var_len) return sparse_from_tree(found, /*keeps_zeros=*/true);
  if (feature_.form != FeatureForm::fixed_len)
    return found.rank() == 0 ? DenseColumn::scalars(std::move(found.values)) : ragged_rows(found);
  // Lists inside lists must have the shape's sizes too, and not only their product.
  for (int64_t axis = 1; axis < found.rank() && found.rank() == feature_.shape.rank(); ++axis) {
    check_same_sizes(found.axes[axis], Axis::uniform(found.nodes(axis), feature_.shape[axis]),
                     axis);
  }
  const Axis lists = found.merged(0, found.rank());
  return fixed_rows(lists, found.values, feature_,
                    [&](int64_t row) { return lists.count(row) == 0; });
} catch (Error& error) {
  if (!path_.empty()) error.add_context("column " + quote(path_));
  throw;
}

const Value* default_for(std::string path, const Defaults& defaults) {
  while (!defaults.contains(path)) {
    const size_t dot = path.rfind('.');
    if (dot == std::string::npos) return nullptr;
    path.resize(dot);
  }
  return &defaults.at(path);
}

void check_defaults(const Defaults& defaults, const std::vector<std::string>& paths) {
  const std::set<std::string> sorted(paths.begin(), paths.end());
  for (const auto& [name, value] : defaults) {
    const auto inner = sorted.lower_bound(name + ".");
    if (!sorted.contains(name) && (inner == sorted.end() || !inner->starts_with(name + ".")))
      with_context("defaults", [&] { throw no_such_column(name, paths); });
  }
}

Features columns_or_all(const Features& columns, const std::vector<std::string>& names) {
  Features all = columns;
  for (size_t i = 0; columns.empty() && i < names.size(); ++i)
    all.emplace_back(names[i], Feature());
  std::set<std::string> seen;
  for (const auto& [name, feature] : all) {
    if (!seen.insert(name).second) throw data_error("two columns are named {}", quote(name));
  }
  return all;
}

Error no_such_column(const std::string& name, const std::vector<std::string>& names) {
  constexpr size_t kShown = 40;
  std::string list;
  for (size_t i = 0; i < std::min(names.size(), kShown); ++i)
    list += (i == 0 ? "" : ", ") + quote(names[i]);
  return data_error("there is no column {}, only [{}{}]", quote(name), list,
                    names.size() > kShown ? ", ..." : "");
}

}  // namespace feedmill
