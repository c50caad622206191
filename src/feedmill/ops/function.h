#pragma once

#include "feedmill/ops/evaluate.h"

// Ops as C++ functions. docs/ops.md has each one's parameters and defaults.

namespace feedmill {

/// Any argument of an op. The op's declaration decides whether it is an operand or a setting.
class Argument {
 public:
  /// None, which means the default.
  Argument() = default;
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Argument(Number number) {
    if constexpr (std::is_same_v<Number, bool>) {
      setting_ = number;
    } else if constexpr (std::is_floating_point_v<Number>) {
      setting_ = static_cast<double>(number);
    } else if (std::in_range<int64_t>(+number)) {
      setting_ = static_cast<int64_t>(number);
    } else {
      operands_.emplace_back(number);
    }
  }
  Argument(const char* text) : setting_(std::string(text)) {}
  Argument(std::string_view text) : setting_(std::string(text)) {}
  Argument(std::string text) : setting_(std::move(text)) {}
  Argument(DType dtype) : setting_(dtype) {}
  Argument(Shape integers) : setting_(std::move(integers)) {}
  Argument(std::initializer_list<int64_t> integers) : setting_(Shape(integers)) {}
  Argument(std::shared_ptr<Resource> object) : setting_(std::move(object)) {}
  template <class X>
    requires std::same_as<X, Expr> || std::same_as<X, Element> || std::convertible_to<X, Value>
  Argument(const X& operand) : operands_{Expr(operand)} {}
  /// Numbers or strings as a vector; values or expressions as a list, or else stacked.
  template <class X>
  Argument(const std::vector<X>& items) {
    if constexpr (std::is_integral_v<X> && std::is_signed_v<X>) {
      setting_ = Shape(std::vector<int64_t>(items.begin(), items.end()));
    } else if constexpr (std::is_arithmetic_v<X>) {
      operands_.emplace_back(items);
    } else if constexpr (std::convertible_to<X, std::string_view>) {
      operands_.emplace_back(Tensor::of(items));
    } else {
      operands_.assign(items.begin(), items.end());
      is_list_ = true;
    }
  }

  /// The op on arguments in the order of its parameters.
  friend Expr call_op(std::string_view name, std::span<const Argument> first,
                      std::span<const Argument> rest);

 private:
  Expr as_operand(const Parameter& parameter) const;

  Attribute setting_;
  std::vector<Expr> operands_;
  bool is_list_ = false;
};

Expr call_op(std::string_view name, std::span<const Argument> first,
             std::span<const Argument> rest);

struct NoOptions {};

/// An op that takes `Count` arguments and then `Options`: a struct with an Argument for each other
/// parameter, in their order. It gives an Expr if one of the `Count` is one, or if `IsLazy`, and
/// else the resulting Element.
template <size_t Count, class Options = NoOptions, bool IsLazy = false>
struct Function {
  std::string_view name;

  // Argument is the default so that an argument can be a braced list.
  template <class A = Argument>
    requires(Count == 1)
  auto operator()(const A& a, const Options& options = {}) const {
    return run<A>({Argument(a)}, options);
  }
  template <class A = Argument, class B = Argument>
    requires(Count == 2)
  auto operator()(const A& a, const B& b, const Options& options = {}) const {
    return run<A, B>({Argument(a), Argument(b)}, options);
  }
  template <class A = Argument, class B = Argument, class C = Argument>
    requires(Count == 3)
  auto operator()(const A& a, const B& b, const C& c, const Options& options = {}) const {
    return run<A, B, C>({Argument(a), Argument(b), Argument(c)}, options);
  }
  template <class A = Argument, class B = Argument, class C = Argument, class D = Argument>
    requires(Count == 4)
  auto operator()(const A& a, const B& b, const C& c, const D& d,
                  const Options& options = {}) const {
    return run<A, B, C, D>({Argument(a), Argument(b), Argument(c), Argument(d)}, options);
  }

 private:
  static constexpr size_t kArgumentBytes = sizeof(Argument);
  static constexpr size_t kOptionCount = sizeof(Options) / kArgumentBytes;

  template <class... X>
  auto run(const std::array<Argument, Count>& first, const Options& options) const {
    const std::span rest(reinterpret_cast<const Argument*>(&options), kOptionCount);
    if constexpr (IsLazy ||
                  ((std::same_as<X, Expr> || std::same_as<X, std::vector<Expr>>) || ...)) {
      return call_op(name, first, rest);
    } else {
      return evaluate(call_op(name, first, rest));
    }
  }
};

}  // namespace feedmill
