#include "feedmill/tensor/structure.h"

#include <algorithm>

#include "feedmill/runtime/error.h"
#include "feedmill/runtime/limits.h"

namespace feedmill {

Structure::Structure(Node node) {
  node.first_leaves.reserve(node.children.size() + 1);
  for (const Structure& child : node.children) {
    node.first_leaves.push_back(node.first_leaves.back() + child.leaf_count());
    if (child.node_) node.depth = std::max(node.depth, child.node_->depth + 1);
  }
  check_limit(Limit::max_depth, node.depth, "the depth of tuples and dicts");
  node_ = std::make_shared<const Node>(std::move(node));
}

Structure Structure::none() {
  static const Node* const node = new Node{Form::none, {}, {}, {}};  // Workers outlive statics.
  Structure none;
  none.node_ = {std::shared_ptr<void>(), node};  // Without an owner, copies count no references.
  return none;
}

Structure Structure::tuple(std::vector<Structure> children, std::shared_ptr<const Opaque> tag) {
  return Structure(Node{Form::tuple, {}, std::move(children), std::move(tag)});
}

Structure Structure::dict(std::vector<std::string> keys, std::vector<Structure> children) {
  std::vector<std::string_view> sorted(keys.begin(), keys.end());
  std::sort(sorted.begin(), sorted.end());
  if (const auto twice = std::adjacent_find(sorted.begin(), sorted.end()); twice != sorted.end()) {
    throw argument_error("the field {} is given twice", quote(*twice));
  }
  return Structure(Node{Form::dict, std::move(keys), std::move(children), {}});
}

Structure Structure::with_children(std::vector<Structure> children) const {
  if (children == node_->children) return *this;
  return Structure(Node{form(), keys(), std::move(children), node_->tag});
}

std::optional<size_t> Structure::find(std::string_view key) const {
  if (form() != Form::dict) return std::nullopt;
  const auto found = std::find(keys().begin(), keys().end(), key);
  if (found == keys().end()) return std::nullopt;
  return found - keys().begin();
}

size_t Structure::index_of(std::string_view key) const {
  if (const auto index = find(key)) return *index;
  throw Error(form() == Form::dict ? ErrorKind::argument : ErrorKind::type,
              fmt::format("there is no field {} in {}", quote(key), to_string()));
}

size_t Structure::index_of(int64_t position) const {
  const auto count = static_cast<int64_t>(size());
  if (form() == Form::tuple && position >= -count && position < count) {
    return position < 0 ? position + count : position;
  }
  throw Error(form() == Form::tuple ? ErrorKind::argument : ErrorKind::type,
              fmt::format("there is no item {} in {}", position, to_string()));
}

std::string Structure::name_of_leaf(size_t leaf) const {
  if (is_leaf()) return "the element";
  std::string path = "component ";
  for (const Structure* at = this; !at->is_leaf();) {
    size_t index = 0;
    while (at->first_leaf(index + 1) <= leaf) ++index;
    path +=
        "[" + (at->form() == Form::dict ? quote(at->keys()[index]) : std::to_string(index)) + "]";
    leaf -= at->first_leaf(index);
    at = &at->child(index);
  }
  return path;
}

std::string Structure::to_string(const std::function<std::string(size_t)>& text) const {
  if (is_leaf()) return text(0);
  if (form() == Form::none) return "None";
  const bool is_dict = form() == Form::dict;
  std::string items;
  for (size_t i = 0; i < size(); ++i) {
    if (i > 0) items += ", ";
    if (is_dict) items += quote(keys()[i]) + ": ";
    items += child(i).to_string([&](size_t leaf) { return text(first_leaf(i) + leaf); });
  }
  return is_dict ? "{" + items + "}" : "(" + items + ")";
}

std::string Structure::to_string() const {
  return is_leaf() ? "a single tensor" : to_string([](size_t) { return "tensor"; });
}

bool Structure::operator==(const Structure& other) const {
  if (node_ == other.node_) return true;
  return form() == other.form() && keys() == other.keys() &&
         node_->children == other.node_->children;
}

}  // namespace feedmill
