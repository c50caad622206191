#include "feedmill/transforms/padding.h"

#include <algorithm>
#include <numeric>

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/array/stack.h"
#include "feedmill/ops/array/take.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/rearrange.h"

namespace feedmill {
namespace {

using NestForm = Structure::Form;

/// Appends, for each leaf of `structure`, the part of `given` that stands in its place.
template <class T>
void distribute(const Nest<T>& given, const Structure& structure, bool leaves_spread,
                std::vector<Nest<T>>& parts) {
  const Structure& own = given.structure();
  if (structure.is_leaf() || given.is_none() || (own.is_leaf() && leaves_spread)) {
    parts.insert(parts.end(), structure.leaf_count(), given);
    return;
  }
  const bool is_dict = structure.form() == NestForm::dict;
  if (own.form() != structure.form() || (!is_dict && own.size() != structure.size())) {
    throw type_error("its structure is {}, but the element's is {}", own.to_string(),
                     structure.to_string());
  }
  for (const std::string& key : own.keys()) structure.index_of(key);
  for (size_t i = 0; i < structure.size(); ++i) {
    const auto index = is_dict ? own.find(structure.keys()[i]) : i;
    distribute(index ? given.child(*index) : Nest<T>(), structure.child(i), leaves_spread, parts);
  }
}

/// A tuple in the place of one component is its shape, spelled as (3, None).
std::optional<Shape> as_shape(const Nest<Shape>& given) {
  if (given.is_none()) return std::nullopt;
  if (given.structure().form() != NestForm::tuple) return given.leaf();
  Shape shape;
  for (size_t i = 0; i < given.structure().size(); ++i) {
    shape = shape + (given.child(i).is_none() ? Shape{kUnknown} : given.child(i).leaf());
  }
  return shape;
}

/// How one component is padded.
struct PadRule {
  std::optional<Shape> shape;
  Array value;
  Placement placement;
  int64_t multiple = 1;
  bool cuts = false;
  bool to_boundary = false;
  bool has_mask = false;
  bool has_lengths = false;
};

/// Calls `apply(leaf, scalar)` for each component that the option gives a value.
template <class Apply>
void for_each_given(const Element& option, std::string_view name, const Structure& structure,
                    const Apply& apply) {
  if (option.is_none()) return;
  with_context(name, [&] {
    std::vector<Nest<Value>> parts;
    distribute<Value>(option, structure, true, parts);
    for (size_t leaf = 0; leaf < parts.size(); ++leaf) {
      if (parts[leaf].is_none()) continue;
      const auto use = [&] {
        expect_scalar(parts[leaf].leaf().spec(),
                      name == "padding_values" ? "a padding value" : "it");
        apply(leaf, parts[leaf].leaf());
      };
      structure.is_leaf() ? use() : with_context(structure.name_of_leaf(leaf), use);
    }
  });
}

bool flag_in(const Value& value) { return value.dense().item<bool>(); }

bool is_left(const Value& value) {
  const auto side = value.dense().item<std::string_view>();
  if (side != "left" && side != "right")
    throw argument_error("it must be left or right, not {}", quote(side));
  return side == "left";
}

int64_t multiple_in(const Value& value) {
  const auto multiple = convert(value, DType::int64).dense().item<int64_t>();
  expect_at_least(multiple, 1, "it");
  return multiple;
}

std::optional<Shape> checked_shape(const Nest<Shape>& given, const Spec& spec) {
  std::optional<Shape> shape = with_context("padded_shapes", [&] { return as_shape(given); });
  if (!spec.shape) return shape;
  if (!shape) return Shape::filled(spec.rank(), kUnknown);
  if (shape->rank() != spec.rank() ||
      std::ranges::any_of(*shape, [](int64_t size) { return size < kUnknown; })) {
    throw argument_error("the padded shape {} does not fit {}", describe(*shape), to_string(spec));
  }
  return shape;
}

std::vector<PadRule> rules_for(const Padding& padding, const ElementSpec& input,
                               const Element& to_boundary) {
  const Structure& structure = input.structure();
  const auto& specs = input.leaves();
  std::vector<Nest<Shape>> shapes;
  with_context("padded_shapes",
               [&] { distribute(padding.padded_shapes, structure, false, shapes); });
  std::vector<PadRule> rules;
  input.map_named([&](const Spec& spec, size_t leaf) {
    return &rules.emplace_back(
        PadRule{checked_shape(shapes[leaf], spec), Array::zero(spec.dtype), {}});
  });
  const auto is_padded = [&](size_t leaf) {
    return specs[leaf].kind != Kind::sparse && (!specs[leaf].shape || specs[leaf].rank() > 0);
  };
  for_each_given(padding.padding_values, "padding_values", structure,
                 [&](size_t leaf, const Value& value) {
                   if (specs[leaf].kind == Kind::sparse) return;
                   rules[leaf].value = convert(value, specs[leaf].dtype).dense().values();
                 });
  for_each_given(padding.side, "side", structure, [&](size_t leaf, const Value& value) {
    rules[leaf].placement.pads_left = is_left(value);
  });
  for_each_given(padding.truncate, "truncate", structure, [&](size_t leaf, const Value& value) {
    rules[leaf].cuts = is_padded(leaf) && (value.dtype() == DType::string || flag_in(value));
    rules[leaf].placement.cuts_left = value.dtype() == DType::string && is_left(value);
  });
  for_each_given(
      padding.pad_to_multiple, "pad_to_multiple", structure,
      [&](size_t leaf, const Value& value) { rules[leaf].multiple = multiple_in(value); });
  for_each_given(
      to_boundary, "pad_to_bucket_boundary", structure,
      [&](size_t leaf, const Value& value) { rules[leaf].to_boundary = flag_in(value); });
  for_each_given(padding.masks, "masks", structure, [&](size_t leaf, const Value& value) {
    rules[leaf].has_mask = flag_in(value) && is_padded(leaf);
  });
  for_each_given(padding.lengths, "lengths", structure, [&](size_t leaf, const Value& value) {
    rules[leaf].has_lengths = flag_in(value) && is_padded(leaf);
  });
  return rules;
}

template <class T>
struct Padded {
  T values;
  std::optional<T> mask = {};
  std::optional<T> lengths = {};
};

template <class T>
Nest<T> assembled(const Structure& structure, const Padded<T>* leaves) {
  std::vector<Nest<T>> items;
  if (structure.is_leaf()) {
    items.emplace_back(leaves->values);
    for (const auto& extra : {leaves->mask, leaves->lengths}) {
      if (extra) items.emplace_back(*extra);
    }
    return items.size() == 1 ? items[0] : Nest<T>::tuple(std::move(items));
  }
  std::vector<typename Nest<T>::Field> fields;
  for (size_t i = 0; i < structure.size(); ++i) {
    const Padded<T>* own = leaves + structure.first_leaf(i);
    if (structure.form() != NestForm::dict) {
      items.push_back(assembled(structure.child(i), own));
      continue;
    }
    const std::string& key = structure.keys()[i];
    const bool is_leaf = structure.child(i).is_leaf();
    fields.emplace_back(key, is_leaf ? Nest<T>(own->values) : assembled(structure.child(i), own));
    if (is_leaf && own->mask) fields.emplace_back(key + "_mask", *own->mask);
    if (is_leaf && own->lengths) fields.emplace_back(key + "_length", *own->lengths);
  }
  return structure.form() == NestForm::dict ? Nest<T>::dict(std::move(fields))
                                            : Nest<T>::like(structure, std::move(items));
}

Padded<Spec> padded_component_spec(const Spec& input, const PadRule& rule,
                                   int64_t batch_dimension) {
  std::optional<Shape> shape = rule.shape;
  for (int64_t axis = 0; input.shape && axis < input.rank(); ++axis) {
    int64_t& padded = (*shape)[axis];
    const int64_t own = (*input.shape)[axis];
    if (padded != kUnknown && padded < own && !rule.cuts) {
      throw argument_error("the padded size {} along axis {} is too small for {}", padded, axis,
                           to_string(input));
    }
    if (padded == kUnknown && (axis > 0 || (rule.multiple == 1 && !rule.to_boundary))) padded = own;
  }
  if (shape) shape = Shape{batch_dimension} + *shape;
  Padded<Spec> result{
      {input.kind == Kind::sparse ? Kind::sparse : Kind::dense, input.dtype, shape}};
  if (rule.has_mask)
    result.mask =
        Spec::dense(DType::boolean, input.shape ? shape->before_axis(input.ragged_rank + 2)
                                                : Shape::filled(input.ragged_rank + 2, kUnknown));
  if (rule.has_lengths) result.lengths = Spec::dense(DType::int32, {batch_dimension});
  return result;
}

Padded<Column> pad_component(const Column& column, const Layout& groups, const PadRule& rule,
                             Dims boundaries) {
  PaddedShape shape{*rule.shape, rule.multiple, rule.to_boundary ? boundaries : Dims(), rule.cuts};
  Padded<Column> result{pad_and_stack_rows(column, groups, shape, rule.value, rule.placement)};
  if (rule.has_mask) {
    const int64_t rank = column.ragged_rank() + 1;
    const Column ones =
        column_of(spread(frame_of(column).outer(rank), 0, Tensor::scalar(true).values()), rank - 1);
    shape.sizes = shape.sizes.before_axis(rank);
    result.mask =
        pad_and_stack_rows(ones, groups, shape, Array::zero(DType::boolean), rule.placement);
  }
  if (rule.has_lengths) {
    ArrayBuilder lengths(DType::int64, column.rows());
    for (int64_t group = 0, row = 0; group < groups.rows(); ++group) {
      for (const int64_t most = result.values.stored().layout.dim(group, 1);
           row < groups.begin(group + 1); ++row)
        lengths.append_int64(std::min(column.length(row), most));
    }
    result.lengths = DenseColumn{
        groups, convert(Tensor(lengths.finish(), {column.rows()}), DType::int32).dense().values()};
  }
  return result;
}

}  // namespace

std::string describe(const Padding& padding) {
  const auto& shapes = padding.padded_shapes;
  std::string text = shapes.structure().to_string([&](size_t leaf) {
    return to_string(shapes.leaves()[leaf]);
  }) + fingerprint(padding.padding_values);
  for (int number = 0;
       const Element* option : {&padding.side, &padding.truncate, &padding.pad_to_multiple,
                                &padding.masks, &padding.lengths}) {
    if (++number; !option->is_none()) text += fmt::format(" {}={}", number, fingerprint(*option));
  }
  return text;
}

int64_t padding_multiple(const Padding& padding) {
  int64_t common = 1;
  for (const Value& value : padding.pad_to_multiple.leaves())
    common = std::lcm(common, with_context("pad_to_multiple", [&] { return multiple_in(value); }));
  return common;
}

ElementSpec padded_spec(const Padding& padding, const ElementSpec& input, int64_t batch_dimension,
                        const Element& to_boundary) {
  const std::vector<PadRule> rules = rules_for(padding, input, to_boundary);
  const auto parts = input.map_named([&](const Spec& spec, size_t leaf) {
    return padded_component_spec(spec, rules[leaf], batch_dimension);
  });
  return assembled(input.structure(), parts.leaves().data());
}

Columns pad_groups(const Padding& padding, const Columns& rows, const Layout& groups,
                   const Element& to_boundary, Dims boundaries) {
  const std::vector<PadRule> rules = rules_for(padding, spec_of(rows), to_boundary);
  const auto parts = rows.map_named([&](const Column& column, size_t leaf) {
    return pad_component(column, groups, rules[leaf], boundaries);
  });
  return assembled(rows.structure(), parts.leaves().data());
}

}  // namespace feedmill
