#include "feedmill/engine/signature.h"

#include <algorithm>

#include "feedmill/engine/node.h"
#include "feedmill/ops/literal.h"
#include "feedmill/ops/ragged/tree.h"

namespace feedmill {
namespace {

/// Collects the leaves of `element` in the order of `wanted`; false if it has another structure.
template <class T>
bool collect_as(const Structure& wanted, const Nest<T>& element, typename Nest<T>::Leaves& leaves) {
  const Structure& given = element.structure();
  if (given.form() != wanted.form() || given.size() != wanted.size()) return false;
  if (wanted.is_leaf()) leaves.push_back(element.leaf());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const auto index = wanted.form() == Structure::Form::dict ? given.find(wanted.keys()[i]) : i;
    if (!index || !collect_as(wanted.child(i), element.child(*index), leaves)) return false;
  }
  return true;
}

bool fits(const Value& value, const Spec& spec) {
  if (value.kind() != Kind::dense) return value.spec().is_compatible_with(spec);
  return spec.value_kind() == Kind::dense && value.dtype() == spec.dtype &&
         (!spec.shape || are_compatible(value.parts()[0].shape(), *spec.shape));
}

/// A column has one kind of partition at each level: a uniform one where the spec has a size.
Value with_partitions_of(const Spec& spec, const Value& value) {
  Value::Parts parts = value.parts();
  for (int64_t axis = 1; axis <= spec.ragged_rank; ++axis) {
    const int64_t length = spec.shape ? (*spec.shape)[axis] : kUnknown;
    const std::optional<Tensor> partition = with_uniform_length(parts[axis], length);
    if (!partition)
      throw data_error("the rows along axis {} must all have length {}", axis, length);
    parts[axis] = *partition;
  }
  return {Kind::ragged, std::move(parts)};
}

Error misfit(const Spec& result, const Spec& expected, bool declared) {
  return data_error("the result is {}, but {} {}", to_string(result),
                    declared ? "output_signature says" : "the first result fixed it as",
                    to_string(expected));
}

/// With the structure of `model`, whose dicts may have their keys in another order.
template <class T>
Nest<T> restructured(const Nest<T>& given, const Structure& model) {
  if (given.structure() == model) return {model, given.leaves()};
  typename Nest<T>::Leaves leaves;
  if (!collect_as(model, given, leaves))
    throw type_error("the elements differ: {} and {}", model.to_string(),
                     given.structure().to_string());
  return {model, std::move(leaves)};
}

void check_alike(const Spec& a, const Spec& b) {
  if (a.value_kind() != b.value_kind() || a.dtype != b.dtype || a.rank() != b.rank() ||
      a.ragged_rank != b.ragged_rank) {
    throw type_error("the elements differ: {} and {}", to_string(a), to_string(b));
  }
}

void check_declared(const Spec& spec) {
  if (spec.ragged_rank < 0 ||
      (spec.kind == Kind::ragged && spec.shape && spec.ragged_rank >= spec.rank())) {
    throw argument_error("{} cannot have ragged_rank {}", to_string(spec), spec.ragged_rank);
  }
}

}  // namespace

bool has_known_ranks(const ElementSpec& spec) {
  return std::all_of(spec.leaves().begin(), spec.leaves().end(),
                     [](const Spec& leaf) { return leaf.shape.has_value(); });
}

Signature::Signature(std::optional<ElementSpec> declared) : declared_(std::move(declared)) {
  if (!declared_) return;
  for (const Spec& spec : declared_->leaves()) check_declared(spec);
  fixed_ = *declared_;
  is_fixed_ = has_known_ranks(fixed_);
}

void Signature::observe(const ElementSpec& result) {
  const std::lock_guard lock(mutex_);
  if (is_fixed()) return;
  fixed_ = result.map_named([&](Spec spec, size_t leaf) {
    const int64_t rank = spec.rank();
    if (declared_) spec = declared_->leaves()[leaf];
    if (!declared_ || !spec.shape) spec.shape = Shape::filled(rank, kUnknown);
    return spec;
  });
  is_fixed_.store(true, std::memory_order_release);
}

void Signature::observe(Element result) {
  try {
    if (declared_) conform(result);
  } catch (const Error&) {
    return;  // It fails when it is packed.
  }
  observe(result.spec());
}

void Signature::check(const Columns& columns) const {
  columns.map_named([&](const Column& column, size_t leaf) {
    const Spec& expected = fixed_.leaves()[leaf];
    if (!column.spec().is_compatible_with(expected)) throw misfit(column.spec(), expected, false);
    return true;
  });
}

void Signature::conform(Element& element) const {
  const ElementSpec& spec = is_fixed() ? fixed_ : declared_.value();
  if (!element.structure().is_same_as(spec.structure()) &&
      element.structure() != spec.structure()) {
    Element::Leaves leaves;
    if (!collect_as<Value>(spec.structure(), element, leaves)) {
      throw data_error("the result is {}, but {} {}", element.structure().to_string(),
                       declared_ ? "output_signature says" : "the first result was",
                       spec.structure().to_string());
    }
    element = Element(spec.structure(), std::move(leaves));
  }
  for (size_t leaf = 0; leaf < element.leaves().size(); ++leaf) {
    Value& value = element.leaves()[leaf];
    const Spec& expected = spec.leaves()[leaf];
    try {
      if (value.dtype() != expected.dtype &&
          (declared_ || value.is_literal() ||
           (value.kind() == Kind::ragged && value.parts()[0].size() == 0))) {
        value = convert(value, expected.dtype);
      }
      if (!fits(value, expected)) throw misfit(value.spec(), expected, declared_.has_value());
      if (expected.ragged_rank > 0) value = with_partitions_of(expected, value);
    } catch (Error& error) {
      const bool explained = declared_ || error.kind() == ErrorKind::data;
      Error cause =
          explained ? data_error("{}", error.what()) : misfit(value.spec(), expected, false);
      if (!spec.structure().is_leaf()) cause.add_context(spec.structure().name_of_leaf(leaf));
      throw Error(cause);
    }
  }
}

ElementSpec covering_spec(const ElementSpec& a, const ElementSpec& b) {
  const ElementSpec other = restructured(b, a.structure());
  return a.map_named([&](Spec spec, size_t leaf) {
    const Spec& second = other.leaves()[leaf];
    check_alike(spec, second);
    if (spec.kind != second.kind) spec.kind = Kind::dense;
    for (int64_t axis = 0; axis < spec.rank(); ++axis) {
      if ((*spec.shape)[axis] != (*second.shape)[axis]) (*spec.shape)[axis] = kUnknown;
    }
    return spec;
  });
}

Columns conformed(const Columns& columns, const ElementSpec& spec) {
  return restructured(columns, spec.structure()).map_named([&](Column column, size_t leaf) {
    const Spec& expected = spec.leaves()[leaf];
    check_alike(expected, column.spec());
    column.kind = expected.kind;
    for (int64_t axis = 1; axis <= expected.ragged_rank; ++axis) {
      if (!column.is_uniform(axis - 1) || (*expected.shape)[axis] != kUnknown) continue;
      Tree tree = tree_of(column);
      tree.axes[axis] = tree.axes[axis].as_ragged();
      column = column_of(tree, expected.ragged_rank);
    }
    return column;
  });
}

bool is_spec_fixed(const Node& node) { return node.op.signature->is_fixed(); }

const ElementSpec& spec_for(const Node& node, const Columns& columns) {
  if (!is_spec_fixed(node)) node.op.signature->observe(spec_of(columns));
  return node.op.signature->fixed();
}

ElementSpec settled_spec(const Dataset& dataset, const Columns& columns) {
  const std::optional<ElementSpec> known = dataset.known_spec();
  if (has_known_ranks(known)) return *known;
  Signature signature(known);
  signature.observe(spec_of(columns));
  return signature.fixed();
}

}  // namespace feedmill
