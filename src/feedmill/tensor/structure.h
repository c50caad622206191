#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "feedmill/tensor/dtype.h"

namespace feedmill {

/// How the components of an element nest in tuples and dicts, without the components.
class Structure {
 public:
  enum class Form : uint8_t { leaf, none, tuple, dict };

  /// One bare component.
  Structure() = default;
  /// No component at all, like Python's None.
  static Structure none();
  /// `tag` travels along unread; Python keeps the type of a named tuple there.
  static Structure tuple(std::vector<Structure> children, std::shared_ptr<const Opaque> tag = {});
  /// Keys keep their order.
  static Structure dict(std::vector<std::string> keys, std::vector<Structure> children);

  Form form() const { return node_ ? node_->form : Form::leaf; }
  bool is_leaf() const { return !node_; }
  size_t size() const { return node_ ? node_->children.size() : 0; }
  size_t leaf_count() const { return node_ ? node_->first_leaves.back() : 1; }
  const Structure& child(size_t index) const { return node_->children[index]; }
  size_t first_leaf(size_t index) const { return node_->first_leaves[index]; }
  const std::vector<std::string>& keys() const { return node_->keys; }
  const Opaque* tag() const { return node_->tag.get(); }

  /// The same form, keys and tag around as many other children. Not for a leaf.
  Structure with_children(std::vector<Structure> children) const;

  std::optional<size_t> find(std::string_view key) const;
  // These two throw, and say what there is, if there is no such child.
  size_t index_of(std::string_view key) const;
  size_t index_of(int64_t position) const;

  /// As `component ["x"][0]`, or "the element" for a bare component.
  std::string name_of_leaf(size_t leaf) const;
  /// As `{"x": (a, b)}`, with the given text for each leaf.
  std::string to_string(const std::function<std::string(size_t leaf)>& text) const;
  std::string to_string() const;

  /// Whether one is a copy of the other, which is quicker to tell than equality.
  bool is_same_as(const Structure& other) const { return node_ == other.node_; }
  /// Dicts are equal only with their keys in the same order.
  bool operator==(const Structure& other) const;

 private:
  struct Node {
    Form form;
    std::vector<std::string> keys;
    std::vector<Structure> children;
    std::shared_ptr<const Opaque> tag;
    std::vector<size_t> first_leaves = {0};  // One more than the children.
    int depth = 1;
  };

  explicit Structure(Node node);

  std::shared_ptr<const Node> node_;
};

}  // namespace feedmill
