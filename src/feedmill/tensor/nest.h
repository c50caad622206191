#pragma once

#include <boost/container/small_vector.hpp>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

#include "feedmill/runtime/error.h"
#include "feedmill/tensor/structure.h"

namespace feedmill {

/// Leaves of type `T` in nested tuples and dicts, stored flat.
template <class T>
class Nest {
 public:
  using Leaves = boost::container::small_vector<T, 1>;
  using Field = std::pair<std::string, Nest>;

  /// None.
  Nest() : structure_(Structure::none()) {}
  Nest(Structure structure, Leaves leaves)
      : structure_(std::move(structure)), leaves_(std::move(leaves)) {}
  /// A bare leaf.
  template <class Leaf>
    requires(!std::derived_from<std::remove_cvref_t<Leaf>, Nest> && std::convertible_to<Leaf, T>)
  Nest(Leaf&& leaf) {  // NOLINT(bugprone-forwarding-reference-overload): it takes no Nest.
    leaves_.emplace_back(std::forward<Leaf>(leaf));
  }
  /// A dict: `{{"x", features}, {"y", labels}}`.
  Nest(std::initializer_list<Field> fields) : Nest(dict(fields)) {}

  static Nest tuple(std::vector<Nest> items, std::shared_ptr<const Opaque> tag = {}) {
    std::vector<Structure> children;
    children.reserve(items.size());
    Leaves leaves;
    for (Nest& item : items) item.move_into(children, leaves);
    return {Structure::tuple(std::move(children), std::move(tag)), std::move(leaves)};
  }

  static Nest dict(std::vector<Field> fields) {
    std::vector<std::string> keys;
    std::vector<Structure> children;
    keys.reserve(fields.size());
    children.reserve(fields.size());
    Leaves leaves;
    for (auto& [key, item] : fields) {
      keys.push_back(std::move(key));
      item.move_into(children, leaves);
    }
    return {Structure::dict(std::move(keys), std::move(children)), std::move(leaves)};
  }

  /// A tuple, dict or None like `model`, with these children in place of its own.
  static Nest like(const Structure& model, std::vector<Nest> items) {
    std::vector<Structure> children;
    Leaves leaves;
    for (Nest& item : items) item.move_into(children, leaves);
    return {model.with_children(std::move(children)), std::move(leaves)};
  }

  const Structure& structure() const { return structure_; }
  const Leaves& leaves() const { return leaves_; }
  Leaves& leaves() { return leaves_; }
  bool is_none() const { return structure_.form() == Structure::Form::none; }

  /// The bare leaf; throws if this is a tuple or dict.
  const T& leaf() const {
    if (!structure_.is_leaf()) {
      throw type_error("expected a single tensor, but got {}", structure_.to_string());
    }
    return leaves_[0];
  }

  Nest child(size_t index) const {
    const auto first = leaves_.begin();
    return {structure_.child(index),
            Leaves(first + structure_.first_leaf(index), first + structure_.first_leaf(index + 1))};
  }
  Nest operator[](std::string_view key) const { return child(structure_.index_of(key)); }
  Nest operator[](int64_t position) const { return child(structure_.index_of(position)); }

  /// This dict with the field `key` replaced, or added at the end.
  Nest with(const std::string& key, Nest value) const {
    if (structure_.form() != Structure::Form::dict) {
      throw type_error("only a dict has fields to set, but this is {}", structure_.to_string());
    }
    std::vector<Field> fields;
    for (size_t i = 0; i < structure_.size(); ++i)
      fields.emplace_back(structure_.keys()[i], child(i));
    if (const auto index = structure_.find(key)) {
      fields[*index].second = std::move(value);
    } else {
      fields.emplace_back(key, std::move(value));
    }
    return dict(std::move(fields));
  }

  /// The same structure around `function(leaf)`.
  template <class Function>
  auto map(const Function& function) const {
    using Result = Nest<std::remove_cvref_t<decltype(function(leaves_[0]))>>;
    typename Result::Leaves leaves;
    leaves.reserve(leaves_.size());
    for (const T& leaf : leaves_) leaves.push_back(function(leaf));
    return Result(structure_, std::move(leaves));
  }

  /// `map` for a function that takes the leaves over.
  template <class Function>
  auto transform(const Function& function) && {
    return map([&](const T& leaf) { return function(std::move(const_cast<T&>(leaf))); });
  }

  /// The same structure around `function(leaf, index)`. An error names its component.
  template <class Function>
  auto map_named(const Function& function) const {
    size_t index = 0;
    try {
      return map([&](const T& leaf) { return function(leaf, index++); });
    } catch (Error& error) {
      if (!structure_.is_leaf()) error.add_context(structure_.name_of_leaf(index - 1));
      throw;
    }
  }

  bool operator==(const Nest& other) const {
    return structure_ == other.structure_ && leaves_ == other.leaves_;
  }

 private:
  void move_into(std::vector<Structure>& structures, Leaves& leaves) {
    structures.push_back(std::move(structure_));
    for (T& leaf : leaves_) leaves.push_back(std::move(leaf));
  }

  Structure structure_;
  Leaves leaves_;
};

}  // namespace feedmill
