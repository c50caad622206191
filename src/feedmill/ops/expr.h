#pragma once

#include <concepts>

#include "feedmill/ops/op.h"
#include "feedmill/ops/random/seed.h"

namespace feedmill {

/// A computation on an element, which `map` runs on whole blocks. A cheap, immutable handle.
class Expr {
 public:
  static constexpr int kMaxDepth = 1000;

  /// A constant. None stands for an optional operand that is left out.
  Expr(Element constant);
  template <class Constant>
    requires std::convertible_to<Constant, Value>
  Expr(Constant constant) : Expr(Element(std::move(constant))) {}
  /// A number takes the dtype of the operand that it meets.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(Number number) : Expr(Value::literal(Tensor::scalar(number))) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(const std::vector<Number>& numbers) : Expr(Value::literal(Tensor::of(numbers))) {}
  Expr(const char* text) : Expr(Tensor::scalar(std::string_view(text))) {}
  Expr(const std::string& text) : Expr(Tensor::scalar(text)) {}

  /// The whole element.
  static Expr input();
  /// An op on its operands. Those that are None, or left out at the end, get their defaults.
  static Expr apply(Op op, std::vector<Expr> operands);
  /// A tuple or dict of expressions.
  static Expr nest(const Nest<Expr>& parts);
  /// A tuple, dict or None like `model`, with these children in place of its own.
  static Expr nest(const Structure& model, std::vector<Expr> children);

  /// A field of a dict.
  Expr operator[](std::string_view key) const;
  /// An item of a tuple, or of a tensor's first dimension.
  Expr operator[](int64_t position) const;
  /// This dict with a field replaced or added.
  Expr with(const std::string& key, const Expr& value) const;
  /// The same last step on other arguments. A random op keeps its seed.
  Expr with_args(std::vector<Expr> args) const;

  bool is_none() const;
  const ExprNode& node() const { return *node_; }

 private:
  explicit Expr(ExprNode&& node);

  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  /// Saved expressions and states hold these numbers.
  enum class Form : uint8_t { input, constant, field, item, nest, with_field, apply };

  Form form;
  std::vector<Expr> args = {};
  Element constant = {};  ///< One value, or None.

  std::string key = {};
  int64_t position = 0;
  Structure structure = {};   ///< A nest's form and keys. Its children do not count.
  std::optional<Op> op = {};  ///< An `item` has one too, for when its argument is a tensor.
  std::optional<Seed> seed = {};
  int depth = 1;
};

inline bool Expr::is_none() const {
  return node_->form == ExprNode::Form::constant && node_->constant.is_none();
}

inline Expr element() { return Expr::input(); }
inline Expr col(std::string_view key) { return element()[key]; }

}  // namespace feedmill
