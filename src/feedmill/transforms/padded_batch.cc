#include "feedmill/transforms/padded_batch.h"

#include <algorithm>

#include "feedmill/ops/array/pad_rows.h"
#include "feedmill/ops/checks.h"
#include "feedmill/ops/fingerprint.h"
#include "feedmill/ops/literal.h"
#include "feedmill/transforms/grouping.h"

namespace feedmill {
namespace {

using Form = Structure::Form;

/// Appends, for each leaf of `structure`, the part of `given` that stands in its place.
template <class T>
void distribute(const Nest<T>& given, const Structure& structure, bool leaves_spread,
                std::vector<Nest<T>>& parts) {
  const Structure& own = given.structure();
  if (structure.is_leaf() || given.is_none() || (own.is_leaf() && leaves_spread)) {
    parts.insert(parts.end(), structure.leaf_count(), given);
    return;
  }
  const bool is_dict = structure.form() == Form::dict;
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
  if (given.structure().form() != Form::tuple) return given.leaf();
  Shape shape;
  for (size_t i = 0; i < given.structure().size(); ++i) {
    shape = shape + (given.child(i).is_none() ? Shape{kUnknown} : given.child(i).leaf());
  }
  return shape;
}

/// The options, sorted by component and checked against the components' specs.
class Padding {
 public:
  Padding(const PaddedBatchOptions& options, const Structure& structure) {
    with_context("padded_shapes",
                 [&] { distribute(options.padded_shapes, structure, false, shapes_); });
    with_context("padding_values",
                 [&] { distribute<Value>(options.padding_values, structure, true, values_); });
  }

  std::optional<Shape> shape(size_t leaf, const Spec& spec) const {
    std::optional<Shape> shape =
        with_context("padded_shapes", [&] { return as_shape(shapes_[leaf]); });
    if (!spec.shape) return shape;
    if (!shape) return Shape::filled(spec.rank(), kUnknown);
    const bool negative =
        std::any_of(shape->begin(), shape->end(), [](int64_t size) { return size < kUnknown; });
    if (negative || shape->rank() != spec.rank()) {
      throw argument_error("the padded shape {} does not fit {}", describe(*shape),
                           to_string(spec));
    }
    return shape;
  }

  Array value(size_t leaf, const Spec& spec) const {
    if (values_[leaf].is_none() || spec.kind == Kind::sparse) return Array::zero(spec.dtype);
    return with_context("padding_values", [&] {
      const Value& given = values_[leaf].leaf();
      expect_scalar(given.spec(), "a padding value");
      return convert(given, spec.dtype).dense().values();
    });
  }

 private:
  std::vector<Nest<Shape>> shapes_;
  std::vector<Nest<Value>> values_;
};

Spec padded_spec(const Spec& input, std::optional<Shape> shape, int64_t batch_dimension) {
  for (int64_t axis = 0; input.shape && axis < input.rank(); ++axis) {
    int64_t& padded = (*shape)[axis];
    if (padded == kUnknown) padded = (*input.shape)[axis];
    if (padded < (*input.shape)[axis]) {
      throw argument_error("the padded size {} along axis {} is too small for {}", padded, axis,
                           to_string(input));
    }
  }
  if (shape) shape = Shape{batch_dimension} + *shape;
  return {input.kind == Kind::sparse ? Kind::sparse : Kind::dense, input.dtype, std::move(shape)};
}

}  // namespace

Transform padded_batch(int64_t batch_size, const PaddedBatchOptions& options) {
  const auto spec = [options](const ElementSpec& input, int64_t batch_dimension) {
    const Padding padding(options, input.structure());
    return input.map_named([&](const Spec& component, size_t leaf) {
      padding.value(leaf, component);
      return padded_spec(component, padding.shape(leaf, component), batch_dimension);
    });
  };
  const auto combine = [options](const Columns& rows, const Layout& groups) {
    const Padding padding(options, rows.structure());
    return rows.map_named([&](const Column& column, size_t leaf) {
      const Spec component = column.spec();
      return pad_and_stack_rows(column, groups, *padding.shape(leaf, component),
                                padding.value(leaf, component));
    });
  };
  const auto& shapes = options.padded_shapes;
  const std::string arguments = shapes.structure().to_string([&](size_t leaf) {
    return to_string(shapes.leaves()[leaf]);
  }) + fingerprint(options.padding_values);
  return [=](const Dataset& input) {
    return grouped(input,
                   {"padded_batch", arguments, batch_size, options.drop_remainder, spec, combine});
  };
}

}  // namespace feedmill
