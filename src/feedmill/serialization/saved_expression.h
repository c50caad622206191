#pragma once

#include <string>

#include "feedmill/ops/expr.h"

// Expressions as bytes, with their constants and vocabularies. Loading runs no code: it only names
// ops. docs/expressions.md specifies the format.
namespace feedmill {

/// Throws if the expression uses a SparseTensorsMap or holds a variant.
std::string encode_expression(const Expr& expression);

/// Throws, naming the cause, on bytes that are damaged or too new.
Expr decode_expression(std::string_view bytes);

namespace io {

/// The file appears whole, or not at all.
void save_expression(const Expr& expression, const std::string& path);

Expr load_expression(const std::string& path);

}  // namespace io

}  // namespace feedmill
