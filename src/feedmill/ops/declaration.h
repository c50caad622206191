#pragma once

#include <optional>

#include "feedmill/ops/attribute.h"

namespace feedmill {

/// An argument of an op: an operand, which may be an expression, or a setting, which may not.
struct Parameter {
  /// The settings' types, in the order of Attribute's alternatives.
  enum class Type : uint8_t { operand, flag, integer, real, text, dtype, integers, object };

  std::string name;
  Type type = Type::operand;
  bool is_list = false;       ///< Any number of operands. The op then has no other.
  bool shares_dtype = false;  ///< With the others that do; literals among them take it.
  std::optional<DType> literal_dtype = {};
  std::optional<Attribute> default_value = {};
};

/// An op's name and parameters, written much as in Python:
///
///     gather(params, indices: tensor[int64], axis: int = None, batch_dims: int = 0)
///
/// | type | meaning |
/// |---|---|
/// | none | an operand |
/// | `T` | operands of one dtype; for literals alone, that of the setting `dtype` if it is given |
/// | `tensor[int64]` | an operand that has this dtype if it is a literal |
/// | `list`, `list[T]` | any number of operands |
/// | `bool`, `int`, `float`, `str`, `dtype`, `ints`, `object` | a setting |
struct Declaration {
  explicit Declaration(std::string_view text);

  /// The parameter of the operand at `position`.
  const Parameter& operand(size_t position) const {
    return parameters[operands[std::min(position, operands.size() - 1)]];
  }
  bool takes_list() const { return operand(0).is_list; }

  std::string name;
  std::vector<Parameter> parameters;
  std::vector<size_t> operands;  ///< Their places among the parameters. There is at least one.
  std::string signature;         ///< As "(params, indices, axis=None, batch_dims=0)".
};

/// The attribute as a setting of this parameter: an int also serves as a float or as a list of one,
/// and None means the default. Throws if it has another type.
Attribute as_setting(const Parameter& parameter, Attribute value);

}  // namespace feedmill
