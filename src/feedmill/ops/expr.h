#pragma once

#include <concepts>

#include "feedmill/ops/op.h"

namespace feedmill {

struct ExprNode;

/// A computation on an element, which `map` runs on whole blocks. A cheap, immutable handle.
class Expr {
 public:
  static constexpr int kMaxDepth = 1000;

  /// A constant.
  Expr(const Element& constant);
  template <class Constant>
    requires std::convertible_to<Constant, Value>
  Expr(const Constant& constant) : Expr(Element(constant)) {}
  /// A number takes the dtype of the operand that it meets.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(Number number) : Expr(Value::literal(Tensor::scalar(number))) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Expr(const std::vector<Number>& numbers) : Expr(Value::literal(Tensor::of(numbers))) {}
  Expr(const char* text) : Expr(Tensor::scalar(std::string_view(text))) {}
  Expr(const std::string& text) : Expr(Tensor::scalar(text)) {}
  Expr(Op op, std::vector<Expr> args);

  /// The whole element.
  static Expr input();
  /// A tuple or dict of expressions.
  static Expr nest(const Nest<Expr>& parts);

  /// A field of a dict.
  Expr operator[](std::string_view key) const;
  /// An item of a tuple, or of a tensor's first dimension.
  Expr operator[](int64_t position) const;
  /// This dict with a field replaced or added.
  Expr with(const std::string& key, const Expr& value) const;

  const ExprNode& node() const { return *node_; }

 private:
  explicit Expr(ExprNode node);

  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  enum class Form : uint8_t { input, constant, field, item, nest, with_field, apply };

  Form form;
  std::vector<Expr> args = {};
  Element constant = {};
  std::string key = {};
  int64_t position = 0;
  Structure structure = {};
  std::optional<Op> op = {};  ///< An `item` has one too, for when its argument is a tensor.
  int depth = 1;
};

inline Expr element() { return Expr::input(); }
inline Expr col(std::string_view key) { return element()[key]; }

/// Runs an expression outside a pipeline.
Element evaluate(const Expr& expression, const Element& input = {});

/// The expression if any of `Args` is an Expr, and otherwise its result.
template <class... Args>
auto call_like(Expr expression) {
  if constexpr ((std::same_as<Args, Expr> || ...)) {
    return expression;
  } else {
    return evaluate(expression);
  }
}

/// Applies an op: at once to values, and as an expression if any argument is one.
template <class... Args>
auto call(Op op, const Args&... args) {
  return call_like<Args...>(Expr(std::move(op), {Expr(args)...}));
}

/// `call` for an op that takes any number of arguments.
template <class X>
auto call_on_all(Op op, const std::vector<X>& args) {
  return call_like<X>(Expr(std::move(op), {args.begin(), args.end()}));
}

/// An op of `Arity` arguments and no attributes, as a function.
template <size_t Arity>
struct Function {
  std::string_view name;

  template <class... Args>
    requires(sizeof...(Args) == Arity)
  auto operator()(const Args&... args) const {
    return call(Op(name), args...);
  }
};

}  // namespace feedmill
